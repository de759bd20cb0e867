import json

import pytest

from spillgate.repo.git import Repo
from spillgate.repo.trees import GitTree

ADDRESS = "@".join(["ines.k", "fernhill-dairy.co"])
TEXT = f"Please write to {ADDRESS.title()} about it."
CUSTOMERS = "".join(f"{ADDRESS.replace('.k', f'.k{number}')}\n" for number in range(40))
CONTACTS = {
    "CODE_OF_CONDUCT.md": f"Report abuse to [the team](mailto:{ADDRESS}).",
    ".github/SECURITY.md": f"Write to {ADDRESS} first.",
    "docs/code-of-conduct.rst": f"Write to '{ADDRESS}'.",
    "packages/a/package.json": json.dumps({"bugs": {"email": ADDRESS}}, indent=2),
    "lark.gemspec": f"s.email = [\n  '{ADDRESS}',\n]",
    "pom.xml": f"<developers>\n<developer>\n<email>{ADDRESS}</email>",
}


@pytest.mark.parametrize("name", CONTACTS)
def test_a_contact_is_no_customer_in_files_or_requests(repo, classifier, name):
    repo.commit({name: CONTACTS[name], "README.md": TEXT})
    made = classifier()
    assert {made.file(name)[0], made.file("README.md")[0], made.text(TEXT)} == {("non_secret", ())}


@pytest.mark.parametrize(
    "files",
    [
        {"NOTES.md": TEXT},
        {"SECURITY.md": CUSTOMERS + TEXT},
        {"package.json": json.dumps({"config": {"seedUser": ADDRESS}})},
        {"package.json": json.dumps({"author": "Lark", "config": {"seedUser": ADDRESS}}, indent=2)},
        {"fixtures/customers/security.txt": TEXT},
    ],
    ids=lambda files: next(iter(files)),
)
def test_other_addresses_stay_a_customers(repo, classifier, files):
    repo.commit(files)
    assert classifier().text(ADDRESS).secret_class == "secret"


def test_an_author_is_known_from_their_first_commit(repo, classifier):
    made = classifier()
    assert made.text(TEXT).secret_class == "secret"
    repo.git("commit", "--allow-empty", "-m", "change", f"--author=Ines <{ADDRESS}>")
    assert made.text(TEXT).secret_class == "non_secret"


@pytest.mark.parametrize("where", ["git", "claude"])
def test_the_user_is_known_even_if_a_dotenv_file_has_their_address(repo, classifier, monkeypatch, where):
    repo.write({".env": f"ADMIN_EMAIL={ADDRESS}\n"})
    if where == "git":
        repo.git("config", "user.email", ADDRESS)
    else:
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(repo.root.parent))
        (repo.root.parent / ".claude.json").write_text(
            json.dumps({"oauthAccount": {"emailAddress": ADDRESS}})
        )
    assert classifier().text(TEXT).secret_class == "non_secret"


def test_a_pull_request_cannot_make_an_address_the_projects_own(repo, classifier):
    base = GitTree(Repo(repo.root), repo.commit({"SECURITY.md": "Open a private advisory."}))
    repo.stage(CONTACTS | {"SECURITY.md": TEXT})
    repo.git("commit", "-m", "change", f"--author=Ines <{ADDRESS}>")
    made = classifier(base=base)
    assert {made.file("SECURITY.md")[0].secret_class, made.text(TEXT).secret_class} == {"secret"}
