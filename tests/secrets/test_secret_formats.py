"""The text of a secret file is recognised whatever format the file is in, or else it is a doubt."""

import base64
import gzip
import io
import json
import random
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import pytest
from support import PUBLIC, random_text

from spillgate.secrets.verdict import Hit

CELLS = ["4211", "Ana Ruiz", "LF-88214", "gold"]
NOTE = "Larkspur Freight is in arrears since spring"
NOISE = random.Random(0).randbytes(3000)
FOLDER = "fixtures/customers"


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(name, content):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def workbook(rows):
    def cell(text):
        return f"<c><v>{text}</v></c>" if text.isdigit() else f'<c t="inlineStr"><is><t>{text}</t></is></c>'

    data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="r" Type="{}/{}" Target="{}"/></Relationships>'
    sheets = '<sheets><sheet name="All" sheetId="1" r:id="r"/></sheets>'
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": link.format(kind, "officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns:r="{kind}">{sheets}</workbook>',
            "xl/_rels/workbook.xml.rels": link.format(kind, "worksheet", "worksheets/1.xml"),
            "xl/worksheets/1.xml": f"<worksheet><sheetData>{data}</sheetData></worksheet>",
        }
    )


def classes(made, *texts):
    return [made.text(text).secret_class for text in texts]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cr.csv", f"id,note\r1,{NOTE}\r2,none\r"),
        ("a.yaml", f"- note:\N{NO-BREAK SPACE}{NOTE}\n  id: 1\n"),
        ("a.csv.gz", gzip.compress(f"1,{NOTE}\n".encode())),
        ("a.tgz", tarred("a.csv", f"1,{NOTE}\n".encode())),
        ("a.zip", zipped({"logo.png": NOISE, "a.csv": f"1,{NOTE}\n".encode("utf-16")})),
        ("a.xlsx", workbook([["1", NOTE]])),
        (
            "a.docx",
            zipped({"[Content_Types].xml": "<Types/>", "a.xml": f"<w:p>{NOTE[:4]}<w:r/>{NOTE[4:]}</w:p>"}),
        ),
        ("a.log", f"started\0\0\0\n{NOTE}\n" + f"{PUBLIC[::-1]}\n" * 20),
        ("a.json", json.dumps({"note": base64.b64encode(NOTE.encode()).decode()})),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 10 else "",
)
def test_text_is_recognised_in_any_file(repo, classifier, name, content):
    repo.write({f"{FOLDER}/{name}": content})
    assert classes(classifier(), f"It says: {NOTE}.", PUBLIC) == ["secret", "non_secret"]


@pytest.mark.parametrize("other_rows", [0, 20_000])
@pytest.mark.parametrize(
    ("encoding", "row"),
    [
        ("shift_jis", "山田太郎,東京都港区芝公園四丁目,支払いが三か月遅れている"),
        ("euc_kr", "김민수,서울특별시 강남구 테헤란로,대금이 석 달째 밀려 있습니다"),
        ("gb18030", "王小明,北京市朝阳区建国路八十八号,已经拖欠货款三个月"),
        ("cp1251", "Иванов Пётр,улица Ленина,задерживает оплату три месяца"),
        ("cp1250", "Łucja Wiśniewska,ulica Długa,zalega z płatnością trzy miesiące"),
        ("cp1252", "Zoë Müller,Königstraße,schuldet seit März 400 €"),
        ("mac_roman", "Zoë Müller,Königstraße,schuldet seit März"),
    ],
)
def test_a_legacy_encoding_is_read(repo, classifier, encoding, row, other_rows):
    others = "".join(f"{number},{random_text(9, number)},none,paid\r\n" for number in range(other_rows))
    repo.write({f"{FOLDER}/a.csv": f"id,name,city,note\r\n{others}1,{row}\r\n".encode(encoding)})
    assert classes(classifier(), f"1,{row}", json.dumps(f"1,{row}"), PUBLIC) == [
        "secret",
        "secret",
        "non_secret",
    ]


def test_a_row_of_a_spreadsheet_is_recognised_as_a_whole(repo, classifier):
    repo.write({f"{FOLDER}/a.xlsx": workbook([CELLS])})
    assert classes(classifier(), ",".join(CELLS), CELLS[1]) == ["secret", "non_secret"]


@pytest.mark.parametrize(
    "field", ['"{}": "{}", ', "'{}': '{}', ", "{}='{}', ", "{0}: {1}\n", "<{0}>{1}</{0}>", "{:8} | {}\n"]
)
def test_a_row_of_short_cells_is_recognised_with_their_names(repo, classifier, field):
    names = ["ref", "holder", "ledger", "tier"]
    repo.write({f"{FOLDER}/a.csv": f"{','.join(names)}\n{','.join(CELLS)}\n"})
    shown = ("".join(map(field.format, names, cells)) for cells in (CELLS, ["1", "Ana Ruiz", "XX-1", "gold"]))
    assert classes(classifier(), *shown) == ["secret", "non_secret"]


@pytest.mark.parametrize("journal", ["delete", "wal"])
@pytest.mark.parametrize("glob", ["*.db", "app.db*"])
def test_the_rows_of_a_live_database_are_recognised(repo, classifier, journal, glob):
    schema = "CREATE TABLE subscribers (subscriber_ref INTEGER, display_name, ledger_code, loyalty_tier)"
    with closing(sqlite3.connect(repo.root / "app.db", isolation_level=None)) as database:
        database.executescript(
            f"PRAGMA journal_mode = {journal}; {schema}; CREATE TABLE django_migrations (name)"
        )
        database.execute("INSERT INTO django_migrations VALUES ('0002_remove_content_type_name')")
        made = classifier(secret_globs=[glob])
        assert classes(made, "|".join(CELLS)) == ["non_secret"]
        database.execute("INSERT INTO subscribers VALUES (?, ?, ?, ?)", CELLS)
        assert classes(made, "|".join(CELLS)) == ["secret"]
        assert classes(made, schema, "0002_remove_content_type_name.py") == ["non_secret"] * 2


@pytest.mark.parametrize("others", [3, 1000, 15_000])
@pytest.mark.parametrize("form", ["json", "minified", "yaml", "xml"])
def test_one_record_of_short_fields_is_recognised(repo, classifier, form, others):
    def shown(records):
        if form in ("json", "minified"):
            return json.dumps(records, indent=2 if form == "json" else None)
        if form == "yaml":
            return "".join("- " + "  ".join(f"{k}: {v}\n" for k, v in each.items()) for each in records)
        fields = ("".join(f"  <{k}>{v}</{k}>\n" for k, v in each.items()) for each in records)
        return "".join(f"<member>\n{each}</member>\n" for each in fields)

    keys = ["ref", "holder", "ledger_code", "loyalty_tier"]
    records = [dict(zip(keys, [n, random_text(6, n), f"K-{n}", "basic"], strict=True)) for n in range(others)]
    wanted = dict(zip(keys, CELLS, strict=True))
    repo.write({f"{FOLDER}/export": shown([*records[: others // 2], wanted, *records[others // 2 :]])})
    code = "class Member:\n    ref: int\n    holder: str\n    ledger_code: str\n    loyalty_tier: str\n"
    # A new classifier for each, so that none gains from what another has had indexed.
    assert classes(classifier(), shown([wanted]).replace("\n", ""), code) == ["secret", "non_secret"]
    if (repo.root / FOLDER / "export").stat().st_size < 1_000_000:
        assert classes(classifier(), "\t".join(CELLS)) == ["secret"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.pdf", b"%PDF-1.7\n1 0 obj\n"),
        ("a.parquet", b"PAR1" + NOISE),
        ("small.parquet", b"PAR1" + NOISE[:100]),
        ("a.zip", zipped({"a.pdf": b"%PDF-1.7\n" + NOISE})),
        ("cut.csv.gz", gzip.compress(NOTE.encode())[:-12]),
        ("cut.db", b"SQLite format 3\0" + NOISE),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_indexed_is_a_doubt_while_it_is_there(repo, classifier, name, content):
    repo.write({f"{FOLDER}/{name}": content})
    made = classifier()
    assert made.text(PUBLIC) == ("unknown", (Hit("protected-unsupported", source=f"{FOLDER}/{name}"),))
    (repo.root / FOLDER / name).unlink()
    assert made.text(PUBLIC).secret_class == "non_secret"


@pytest.mark.parametrize(
    "name", ["debug.keystore", "a.p12", ".env.gpg", *(f"{FOLDER}/{name}" for name in ("a.jpg", ".DS_Store"))]
)
def test_a_file_without_text_is_no_doubt(repo, classifier, name):
    repo.write({name: NOISE})
    assert classes(classifier(), PUBLIC) == ["non_secret"]


def test_keys_images_and_encrypted_archives_are_known_by_their_bytes(repo, classifier):
    locked = bytearray(zipped({"a.csv": NOISE}))
    locked[6] = locked[locked.rfind(b"PK\1\2") + 8] = 1
    files = {
        "signing": b"0\x82" + len(NOISE).to_bytes(2) + NOISE,
        "avatar": b"\x89PNG" + NOISE,
        "a.zip": bytes(locked),
    }
    repo.write({f"{FOLDER}/{name}": content for name, content in files.items()})
    assert classes(classifier(), PUBLIC) == ["non_secret"]


def test_the_comments_of_a_dotenv_file_count_unless_git_has_it(repo, classifier):
    comment, value = "symfony/framework-bundle", "larkspur-freight.internal"
    repo.write({".env": f"###> {comment} ###\n# HOST={value}\nVITE_SITE=https://shop.fernhill.example\n"})
    assert classes(classifier(), comment, value, "https://shop.fernhill.example") == [
        "secret",
        "secret",
        "non_secret",
    ]
    repo.git("add", "--force", ".env")
    assert classes(classifier(), comment, value) == ["non_secret", "secret"]


def test_a_review_lifts_the_doubt_and_the_file_stays_secret(repo, classifier):
    name = f"{FOLDER}/a.pdf"
    repo.policy()
    repo.commit({name: b"%PDF-1.7\n" + NOISE})
    repo.run("review", "--accept", name, "--including", "protected-unsupported", "--reason", "Scans.")
    assert classes(classifier(), PUBLIC) == ["non_secret"]
    assert classifier().file(name)[0].hits == (Hit("secret-file"),)


def test_a_key_store_is_recognised_as_base64(repo, classifier):
    repo.write({"release.jks": NOISE})
    assert classes(classifier(), base64.encodebytes(NOISE), base64.b64encode(NOISE)) == ["secret"] * 2
