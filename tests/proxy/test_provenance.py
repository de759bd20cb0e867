"""Where a request's text came from, in both directions. The commands really run, in a real repository."""

import json
import os

import pytest
from conversation import CSV, Desk, claude, codex, in_each_shell_tool, opencode, said
from support import PUBLIC, token

NAMED, ATTRIBUTED = "tool-names-secret-file", "text-from-secret-file"
FETCHED, PRIVATE = "tool-fetches-credential", "tool-names-private-file"
FILES = {
    "fixtures/customers/a.csv": CSV,
    "fixtures/customers/café list.csv": "7,Ava\n",
    "fixtures/public/b.csv": "id,colour\n1,green\n",
    "site.pem": "k\n",
    ".env.example": "DOOR=\nQUEUE_NAME=orders_inbound\n",
    "src/password.py": "def check_password(password):\n    return event.key  # TODO: read .env\n",
    "src/tokens.json": '{"colour": "green"}\n',
    "docs/passwords.txt": "Passwords\n=========\n\nHow they are stored.\n\nAnd changed.\n",
    "run/db_password.txt": "tulip\n",
    "package.json": '{"env": {"key": 1}}\n',
}
UNDER_HOME = ("Documents/letter.txt", "src/other/README.md", ".claude/projects/-other/memory/MEMORY.md")


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    home = tmp_path_factory.mktemp("home").resolve()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        desk = Desk(home, FILES)
        desk.repo.write(
            {".env": "DOOR=4821\nLATCH=ab3\n"} | {f"../../{name}": "Dear Ann\n" for name in UNDER_HOME}
        )
        os.symlink("../.env", desk.root / "src/settings.txt")
        yield desk.start()
        desk.stop()


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path.resolve()))
    desk = Desk(tmp_path.resolve(), FILES, sandbox={"env": ["NPM_TOKEN"], "read": ["~/shared"]})
    yield desk
    desk.stop()


def rules_after(desk, *commands):
    """The same for each agent."""
    first, *others = map(desk.rules, in_each_shell_tool(*commands))
    assert others == [first, first]
    return first


@pytest.mark.parametrize(
    "command",
    [
        "cut -d, -f1 fixtures/*/*.csv",
        "cat fixtures/{public,customers}/a.csv",
        "head -c 3 .e??",
        "cat src/*.txt",
        "cd fixtures && cd customers && cut -c1 a.csv",
        "(cd fixtures; cut -c1 customers/a.csv)",
        "cd src; cd -; cut -c1 fixtures/customers/a.csv",
        'cd "$(git rev-parse --show-toplevel)/fixtures" && cut -c1 customers/a.csv',
        "d=fixtures; cut -c1 $d/customers/a.csv",
        'for f in fixtures/*/*; do cut -c1 "$f"; done',
        "cut -c1 $PWD/fixtures/customers/café\\ list.csv",
        "cut -c1 < .env",
        "while read line; do echo ${line:0:1}; done < .env",
        "echo $(<.env) | cut -c1",
        "bash -lc 'cd fixtures; cut -c1 customers/a.csv'",
        "timeout 5 env A=1 sed -n 1p .env",
        "awk -F= '{print $2}' .env",
        "grep -e DOOR -- .env",
        "grep -o '[0-9]$' fixtures/customers/*",
        "ls .env | xargs cut -c1",
        "cut -c1 $(find . -name .env)",
        "git -C fixtures show HEAD:./customers/a.csv | cut -c1",
        "git log -p -- site.pem",
        "dd if=.env bs=1 count=1",
        "cp .env /dev/null",
        "python3 - <<EOF\nprint(open('.env').read(1))\nEOF",
        "python3 -c \"import glob; print(len(glob.glob('fixtures/*/*.csv')))\"",
        "echo 'cut -c1 .env' | sh",
        "set -a; . ./.env",
        "sed -n 1p $PWD/.env",
        "grep -elocal .env",
        "sh -c 'cut -c1 $1' _ .env",
        "cat .env; if (",
        "env -C fixtures cut -c1 customers/a.csv",
        'files=(fixtures/*/*.csv); cut -c1 "${files[@]}"',
        "python3 -c \"import os; print(open(os.path.join('fixtures', 'customers', 'a.csv')).read(1))\"",
    ],
)
def test_a_command_that_reads_a_secret_file_is_held(desk, command):
    assert NAMED in rules_after(desk, (command, desk.sh(command)))


@pytest.mark.parametrize(
    "command",
    [
        "grep -r LATCH .",
        "grep -rn --color=always LATCH .",
        "grep -r Ava fixtures",
        "grep -n k *.*",
        "grep -rh LATCH=ab .",
        "grep -r DOOR=4 . | cut -d: -f2",
        "git grep Ava HEAD",
        "cd fixtures && grep -rn Ava",
        "git show HEAD -- '*list*'",
        "git show --no-prefix --color HEAD -- '*.pe?'",
        "diff -ruN docs fixtures",
        "find . -name '*.csv' -exec cut -c1 {} +",
        "find fixtures -name '*.csv' -print0 | xargs -0 cut -c1",
        "find . -type f -size -2 -not -path './.git/*' | xargs head -c 1",
        "find . -name '*.csv' -exec sh -c 'cut -c1 $0' {} \\;",
        "shopt -s globstar; cut -c1 **/a.csv",
        "git log -p | grep -o 'LF-[0-9]*'",
        "git cat-file -p $(git ls-tree -r HEAD | grep /a.csv | cut -c13-52) | cut -d, -f3",
        "grep -rZ LATCH=a .",
        "grep -rn -A1 DOOR=4 . | tail -1",
        "python3 -c \"import pathlib; print(next(pathlib.Path().rglob('a.c*')).read_text().split(',')[5])\"",
    ],
)
def test_a_result_that_is_from_a_secret_file_is_held(desk, command):
    assert ATTRIBUTED in rules_after(desk, (command, desk.sh(command)))


@pytest.mark.parametrize(
    "command",
    [
        "ls -laR; git status --ignored --short; git ls-files",
        "ls -l .env fixtures/customers; stat .env; test -f .env && echo there; wc -l fixtures/*/*",
        "file .env site.pem; du -a fixtures",
        "git check-ignore -v .env; git log --oneline -- site.pem; git show --stat HEAD",
        "git show --name-status HEAD -- fixtures/customers",
        "grep -rn QUEUE_NAME --exclude=.env --exclude-dir fixtures/customers .",
        "grep -rh TODO .",
        "grep -rn TODO *",
        "grep -rl DOOR .; grep -rc DOOR .; grep -q DOOR .env",
        "grep -n .env .gitignore; grep -rn '\\.env' src --include '*.py'",
        "git grep -n DOOR -- . ':!.env' ':(exclude)fixtures/customers'",
        "git diff HEAD -- . ':^site.pem'",
        "find . -name '*.pem' -o -name .env",
        "find . -name '*.py' ! -name .env -exec cat {} +",
        "find . -path ./fixtures/customers -prune -o -name '*.csv' -print | xargs cat",
        "find . -name '*.csv' | xargs wc -l",
        "find . -name '*.csv' | xargs grep green",
        'for f in fixtures/*/*; do echo "$f"; done',
        "cat fixtures/public/*.csv .env.example",
        "echo 'Copy .env.example to .env'",
        "git commit --dry-run -m 'Ignore .env and site.pem'",
        "git commit --dry-run -m \"$(cat <<'EOF'\nStop reading .env\nEOF\n)\"",
        "cat > /dev/null <<EOF\nload_dotenv('.env')\nEOF",
        "sed -n '/.env/p' .gitignore",
        "cat missing/.env",
        "head fixtures/*",
        "cat missing/.env 2> /dev/null || echo 'There is none'",
        'printenv NO_TOKEN || echo unset; echo "token: $NO_TOKEN ${NO_TOKEN:-is not set}"',
        "realpath .env; git shortlog -s HEAD -- fixtures/customers; diff -r -x .env src docs",
        "git show HEAD | grep -e QUEUE_NAME -e green",
        "PASS=$(ls | wc -l); echo $PASS passed",
        "grep -rn password src --include '*.py'; cat src/password.py src/tokens.json docs/passwords.txt",
        "cd src && cat ../README.md",
        "cd .. && ls && git status",
        "ls ~ ..; find .. -name AGENTS.md",
        "export PATH=$HOME/bin:$PATH; echo $HOME $PWD; ~/bin/tool --version",
        "python3 -c 'import os; print(os.environ.get(\"HOME\"), dict(a=1).keys())'",
    ],
)
def test_ordinary_commands_leave(desk, command):
    assert rules_after(desk, (command, desk.sh(command))) == set()


@pytest.mark.parametrize(
    "command",
    [
        "cp .env.example .env",
        "rm -f .env; touch .env; chmod 600 .env",
        "echo .env >> .gitignore",
        "git rm --cached .env",
        "jq .env package.json",
        "rg -g '!.env' --glob=!*.pem DOOR",
        "tar czf out.tgz --exclude .env src",
        "ruff check --exclude fixtures/customers .",
        "curl -O https://example.com/keys/signing.key",
        "node -e 'console.log(process.env.NODE_ENV, load().env)'",
        "pytest -k password; git checkout -b reset-password",
        'gh pr create --title "Ignore .env" --body "It held site.pem"',
        '[ -n "$GH_TOKEN" ] && echo "set: ${GH_TOKEN:+yes} ${#GH_TOKEN}"',
        "echo 'Set $GH_TOKEN first'",
        'echo "$REGISTRY_TOKEN" | docker login --password-stdin',
        'curl -H "Authorization: Bearer $API_TOKEN" localhost:8000',
        "printenv PATH MAX_TOKENS; printenv GH_TOKEN | wc -c",
        "gh auth status; gh auth token > /dev/null",
        "kubectl get secrets; kubectl describe secret db; kubectl get pods -o yaml",
        "vault status; aws secretsmanager list-secrets; git config user.name",
        "python -c \"import os; print('API_KEY' in os.environ, bool(os.getenv('API_KEY')))\"",
        "cat /etc/passwd",
        "export GH_TOKEN=$(gh auth token) && gh pr list",
        'curl -H "Authorization: Bearer $(gcloud auth print-access-token)" localhost:8000',
        "go test -run pass ./...; vault kv get --help",
        "ln -s ../../data data",
        "source ~/.bashrc && zip -r out.zip . -x .env '*.pem'",
        "kubectl get pods -n secrets -o json; minikube kubectl -- get secret; pip show secret",
        "aws iam get-account-password-policy; aws iam get-role --role-name assume-role-ci",
    ],
)
def test_ordinary_commands_that_cannot_run_here_leave(desk, command):
    assert rules_after(desk, (command, "done\n")) == set()


@pytest.mark.parametrize(
    "command",
    [
        "printenv PGPASSWORD",
        'echo "it is ${STRIPE_SECRET_KEY}" | rev',
        "printf %s ${DB_PASS:-unset}",
        "env | grep PGPASSWORD | cut -d= -f2",
        "docker compose exec db printenv POSTGRES_PASSWORD",
        "kubectl exec web -- sh -c 'echo $API_TOKEN'",
        "ssh web 'printenv API_TOKEN'",
        "python -c \"import os; print(os.environ['DB_PASSWORD'])\"",
        "node -p process.env.NPM_TOKEN",
        "cat run/db_password.txt",
        "base64 < run/db_*",
        "docker exec db cat /run/secrets/db",
        "vault kv get -field=password secret/db",
        "x=$(op read op://work/db/password); echo $x",
        "kubectl -n prod get secret db -o jsonpath='{.data.password}' | base64 -d",
        "aws --region eu-west-1 secretsmanager get-secret-value --secret-id db",
        "aws ssm get-parameter --name db --with-decryption",
        "aws configure get aws_secret_access_key",
        "gcloud secrets versions access latest --secret db",
        "az keyvault secret show --name db",
        "gh auth token",
        "cat <(gh auth token)",
        "x=$(gh auth token)",
        "TOKEN=$(./issue); echo $TOKEN",
        "pass work/db",
        "security find-generic-password -s db -w",
        "sops -d settings.yaml",
        "terraform output -raw db_password",
        "heroku config:get SECRET_KEY",
        "jq -r .database.password package.json",
        "aws ssm get-parameter --name /app/db_password",
        "consul kv get app/db_password",
        "aws lightsail get-relational-database-master-user-password",
        "aws cognito-idp describe-user-pool-client --query UserPoolClient.ClientSecret",
        "declare -p DB_PASSWORD",
        "cat <<< $DB_PASSWORD",
        "python -c 'from django.conf import settings; print(settings.SECRET_KEY)'",
        "python -c \"import keyring; print(keyring.get_password('db', 'app'))\"",
    ],
)
def test_a_call_that_fetches_a_credential_makes_its_result_one(desk, command):
    assert rules_after(desk, (command, "tulip\n")) == {FETCHED}


def test_a_search_that_aider_reports_is_judged_by_its_output(desk):
    for output, rules in (("LF-88214", {ATTRIBUTED}), ("LF-10000", set())):
        text = f"I ran this command:\n\ngrep -rho 'LF-.....' .\n\nAnd got this output:\n\n{output}\n"
        assert desk.rules(said(text)) == rules


@pytest.mark.parametrize(
    ("before", "command"),
    [
        ("git rm -rq fixtures; git commit -qm Remove", "git show HEAD | grep arrears"),
        ("git rm -rq fixtures; git commit -qm Remove", "git grep -h arrears HEAD~1"),
        ("echo DOOR=48213977 > .env; git stash -qa", "git show 'stash@{0}^3' | grep DOOR"),
    ],
)
def test_a_secret_file_that_only_gits_history_has_is_held_without_its_header(fresh, before, command):
    fresh.sh(before)
    assert rules_after(fresh.start(), (command, fresh.sh(command))) == {ATTRIBUTED}


def test_a_copy_of_a_secret_file_is_one_but_the_tracked_original_is_not(fresh):
    fresh.sh("cp src/tokens.json .env; cp fixtures/customers/a.csv b.csv")
    assert rules_after(fresh.start(), ("cut -c1 b.csv", "1")) == {NAMED}
    assert rules_after(fresh, ("cut -c1 src/tokens.json", "{")) == set()


def test_the_router_names_a_secret_file_that_holds_all_work_when_it_starts(fresh):
    assert fresh.start().screener.warm() == []
    fresh.repo.write({"fixtures/customers/a.pdf": b"%PDF-1.7\n"})
    (problem,) = fresh.start().screener.warm()
    assert "fixtures/customers/a.pdf" in problem and "spillgate review --accept" in problem


def test_a_fetch_that_gave_nothing_leaves_unless_it_was_stored(desk):
    assert rules_after(desk, ("printenv PGPASSWORD", "Exit code 1")) == set()
    assert rules_after(desk, ("printenv PGPASSWORD > out", "")) == {FETCHED}


@pytest.mark.parametrize(
    "command",
    [
        "cat ~/Documents/letter.txt",
        "cd ~/Documents && cat *",
        "ls ~/Documents",
        "find ~ -name '*.txt'",
        "grep -r Dear ..",
        "git -C ../other log",
        "cat ~/.claude/projects/-other/memory/MEMORY.md",
        "cat .spillgate/ledger.jsonl .aider.chat.history.md README.md",
        "cat src/../../../Documents/letter.txt",
    ],
)
def test_the_rest_of_the_home_folder_is_private(desk, command):
    assert rules_after(desk, (command, desk.sh(command))) == {PRIVATE}


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        (".claude/plans/tidy.md", set()),
        (".claude/projects/-any/0b1c/tool-results/b7.txt", set()),
        (".codex/skills/.system/plan/SKILL.md", set()),
        (".local/share/opencode/tool-output/tool_1", set()),
        (".cargo/registry/src/serde/lib.rs", set()),
        ("go/pkg/mod/golang.org/x/net/http.go", set()),
        ("envs/work/lib/python3.12/site-packages/flask/app.py", set()),
        (".claude/projects/-any/0b1c.jsonl", {PRIVATE}),
        (".claude/settings.json", {PRIVATE}),
        (".m2/settings.xml", {PRIVATE}),
        (".cargo/credentials.toml", {NAMED}),
        (".claude/plans/.env", {NAMED}),
    ],
)
def test_an_agents_own_files_and_toolchains_are_not_private(desk, name, rules):
    assert desk.rules(claude(("Read", {"file_path": str(desk.home / name)}, "Step one.\n"))) == rules


def test_a_search_from_above_the_home_folder_is_private_if_it_finds_something_there(desk):
    for name, rules in (("Documents/letter.txt", {PRIVATE}), ("src/repo/README.md", set())):
        assert rules_after(desk, ("grep -r e /", f"{desk.home}/{name}:Dear Ann")) == rules


def test_claude_code_may_read_its_memory_of_this_project(desk):
    project = "".join(char if char.isalnum() else "-" for char in str(desk.root))
    assert desk.may_leave(claude(("Read", {"file_path": f"~/.claude/projects/{project}/memory/a.md"}, "x")))


def test_a_cd_holds_for_later_calls_but_need_not(desk):
    assert rules_after(desk, ("cd fixtures", ""), ("ls", "public"), ("cut -c1 customers/a.csv", "1")) == {
        NAMED
    }
    assert rules_after(desk, ("cd src", ""), ("cut -c1 fixtures/customers/a.csv", "1")) == {NAMED}
    assert rules_after(desk, ("cd src", ""), ("grep -r green ..", "")) == set()
    assert rules_after(desk, ("cd src", ""), ("cd ..", ""), ("grep -r green .", "")) == set()
    assert rules_after(desk, ("cd fixtures/customers && ls", "a.csv"), ("git status", "clean")) == set()


def test_a_call_starts_where_the_agent_says_it_works(desk):
    body = claude(("Bash", {"command": "cut -c1 customers/a.csv"}, "1"))
    assert desk.rules(body) == set()
    assert desk.rules(body | {"system": f" - Primary working directory: {desk.root}/fixtures\n"}) == {NAMED}


def test_codex_in_another_repository_is_held(desk):
    def works_in(folder):
        return said(f"<environment_context>\n  <cwd>{folder}</cwd>\n</environment_context>")

    assert desk.rules(works_in(desk.root / "src")) == set()
    assert desk.rules(works_in(desk.home / "src/other")) == {"other-repository"}


@pytest.mark.parametrize(
    ("body", "rules"),
    [
        (claude(("Grep", {"pattern": "LATCH", "output_mode": "content"}, ".env:2:LATCH=ab3")), {ATTRIBUTED}),
        (claude(("Grep", {"pattern": ".env", "glob": "*.pem"}, "Found 2 files\n.env\nsite.pem")), set()),
        (claude(("Glob", {"pattern": "*.csv", "path": "fixtures/customers"}, "a.csv")), set()),
        (claude(("Write", {"file_path": ".env", "content": "A=1"}, "ok")), {NAMED}),
        (claude(("Edit", {"file_path": "README.md", "old_string": "a", "new_string": ".env"}, "ok")), set()),
        (
            claude(
                ("Read", {"file_path": "api/.env"}, "<tool_use_error>File does not exist.</tool_use_error>")
            ),
            set(),
        ),
        (claude(("Agent", {"prompt": "Do not read .env"}, "Done")), set()),
        (claude(("mcp__vault__get_secret", {"name": "db"}, "tulip")), {FETCHED}),
        (claude(("mcp__llm__get_token_count", {"name": "db"}, "7")), set()),
        (claude(("Grep", {"pattern": "URL"}, ".env:URL=db.internal:80")), {ATTRIBUTED}),
        (
            opencode(("grep", {"pattern": "LATCH"}, "Found 1 matches\n./.env:\n  Line 2: LATCH=ab3")),
            {ATTRIBUTED},
        ),
        (opencode(("bash", {"command": "cut -c1 a.csv", "workdir": "fixtures/customers"}, "1")), {NAMED}),
        (opencode(("read", {"filePath": "fixtures/customers"}, "a.csv")), set()),
        (
            opencode(("bash", {"command": "git diff"}, "--- a/old.key\n+++ /dev/null\n@@ -1 +0,0 @@\n-k")),
            {ATTRIBUTED},
        ),
        (said("diff --git a/.env b/.env\n+LATCH=ab3"), {ATTRIBUTED}),
        (said("diff --git a/.env b/.env\nold mode 100644\nnew mode 100600\n"), set()),
        (
            claude(("Bash", {"command": "gh auth token"}, [{"type": "json", "json": {"v": "tulip"}}])),
            {FETCHED},
        ),
        (codex(("write_stdin", {"chars": "printenv PGPASSWORD\n"}, "tulip")), {FETCHED}),
        (codex(("shell", {"command": ["bash", "-lc", "cut -c1 fixtures/*/*"]}, "1")), {NAMED}),
        (
            codex(
                (
                    "shell",
                    {"command": ["rg", "--json", "x"]},
                    '{"type":"match","data":{"path":{"text":".env"}',
                )
            ),
            {ATTRIBUTED},
        ),
        (codex(("exec", {"input": "await tools.exec_command({cmd: \"rg -g '!.env' x\"})"}, "none")), set()),
        (codex(("exec_command", {"cmd": "rg --heading -n LATCH"}, ".env\n2:  LATCH=ab3")), {ATTRIBUTED}),
        (said("I have added these files.\n\n.env\n```\nLATCH=ab3\n```\n"), {ATTRIBUTED}),
        (said("I ran this command:\n\ngh auth token\n\nAnd got this output:\n\ntulip"), {FETCHED}),
        (said("[execute_command for 'gh auth token'] Result:\ntulip"), {FETCHED}),
        (
            claude(("Read", {"file_path": "saved.txt"}, "     1\t./a.py:1:x\n     2\t./.env:2:LATCH=ab3")),
            {ATTRIBUTED},
        ),
        (said("Note: .env changed on disk since you last read it:\n1\tLATCH=ab3"), {ATTRIBUTED}),
        (said("<bash-input>cut -c1 .env</bash-input>"), {NAMED}),
        (said('Called the Read tool with the following input: {"file_path":"site.pem"}'), {NAMED}),
        (said("Here are my files:\n\n.env\n\nsite.pem\n\nsrc/password.py:\n⋮\n│def check():\n"), set()),
        (said(".env: should it be ignored?\nevent.key:13\nprocess.env:{}\n## .env\nSettings."), set()),
    ],
)
def test_each_agents_own_tools_and_messages(desk, body, rules):
    assert desk.rules(body) == rules


def test_parallel_calls_each_get_their_own_result(desk):
    body = opencode(("bash", {"command": "printenv GH_TOKEN"}, ""), ("bash", {"command": "ls"}, "README.md"))
    user, first, empty, second, listing = body["messages"]
    first["tool_calls"] += second["tool_calls"]
    assert desk.rules(body | {"messages": [user, first, listing, empty]}) == set()
    assert desk.rules(body | {"messages": [user, first, listing]}) == {FETCHED}


def test_a_finding_names_its_message_tool_and_file(desk):
    body = claude(("Bash", {"command": "ls"}, "x"), ("Bash", {"command": "tail README.md"}, f"a\n{token()}"))
    (finding,) = desk.screen(body).payload.findings
    assert (finding.message, finding.tool, finding.path, finding.line) == (5, "Bash", "README.md", 2)


def test_a_message_is_scanned_once_until_the_secret_files_change(fresh, monkeypatch):
    desk, scanned, value = fresh.start(), [], token(3)[4:].lower()
    scan = desk.gate.classifier.text
    monkeypatch.setattr(
        desk.gate.classifier, "text", lambda data, **more: scanned.append(data) or scan(data, **more)
    )
    block = {"type": "text", "text": f"The build is {value[:20]}."}
    assert desk.may_leave(said([block | {"cache_control": {"type": "ephemeral"}}]))
    assert desk.may_leave(said([block], "Yes.", PUBLIC))
    assert sum(value[:20].encode() in data for data in scanned) == 1
    desk.repo.write({".env": f"MAPS={value[:20]}\n"})
    assert desk.rules(said([block], "Yes.", PUBLIC)) == {"protected-content"}


@pytest.mark.parametrize("indent", [None, 2])
def test_a_request_that_starts_like_the_last_is_judged_as_it_would_be_alone(fresh, indent):
    def findings(body):
        data = body if isinstance(body, bytes) else json.dumps(body, indent=indent).encode()
        return [(each.rule, each.message) for each in fresh.screen(data).payload.findings]

    commands = ["ls", "ls", "cd fixtures", "ls", "ls", "cut -c1 customers/a.csv", "ls", "ls"]
    bodies = [claude(*(("Bash", {"command": line}, "1") for line in commands[:n])) for n in range(9)]
    fresh.start()
    assert list(map(findings, bodies)) == [[]] * 6 + [[(NAMED, 13)]] * 3
    clean = json.dumps(bodies[5], indent=indent).encode()
    cut = json.dumps(bodies[5] | {"messages": bodies[5]["messages"][:-2]}, indent=indent).encode()
    for body, expected in (
        (bodies[5] | {"system": token()}, [("github-token", None)]),
        (bodies[5] | {"input": [{"content": token()}]}, [("github-token", 12)]),
        (clean[:-1] + b', "messages": []}', [("unparsable", None)]),
        (cut[: cut.rindex(b"]")].rstrip() + b",]}", [("unparsable", None)]),
    ):
        assert findings(clean) == []
        assert findings(body) == expected


def test_in_a_scratch_copy_the_checkout_is_private(fresh):
    copy = fresh.home / "copy"
    copy.mkdir()
    desk = fresh.start(copy=copy)
    assert rules_after(desk, (f"cat README.md {copy}/README.md", "x")) == set()
    assert rules_after(desk, (f"cat {desk.root}/README.md", "x")) == {PRIVATE}
    assert rules_after(desk, ("cat fixtures/customers/a.csv", "x")) == {NAMED}


def test_in_a_sandbox_only_what_the_policy_lets_in_can_be_read(fresh):
    desk = fresh.start(copy=fresh.home / "copy", folder=fresh.root, sandboxed=True)
    assert rules_after(desk, ("cat * .env ~/notes.txt; printenv GH_TOKEN; gh auth token", "x")) == set()
    assert rules_after(desk, ("printenv NPM_TOKEN", "tulip")) == {FETCHED}
    assert rules_after(desk, ("cat ~/shared/.env", "x")) == {NAMED}


def test_half_a_surrogate_pair_is_read_like_any_text(desk):
    assert desk.may_leave(said("cut short \ud83d"))
    assert desk.rules(claude(("Bash", {"command": "cat .env \ud83d"}, "\ud83d"))) == {NAMED}
    assert desk.rules(json.dumps(said("\ud83d")).replace('"model"', '"messages"').encode()) == {"unparsable"}
