"""Input that is past a limit is refused by name, under a cap on memory and on processor time."""

import gzip
import hashlib
import json
import subprocess
import sys
import zipfile

import pytest
from faults import PIPELINE, PUBLISH, Site

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

MIB = 1 << 20
# Writable memory in KiB, and seconds. Each endless input below expands to four times that memory.
CAPPED = ("sh", "-c", 'ulimit -d 524288 && ulimit -t 60 && exec "$@"', "sh")
DEEP = 20_000


@pytest.fixture
def site(tmp_path):
    site = Site.lay_out(tmp_path)
    # Each thread's stack counts towards the cap.
    site.environment["RAYON_NUM_THREADS"] = "2"
    return site


def assert_refused(site, arguments, limit, status=2):
    done = site.attempt(*arguments, under=CAPPED)
    said = done.stdout + done.stderr
    assert (done.returncode, limit in said) == (status, True), said[:2000]
    assert len(said) < 5000


def assert_source_refused(site, name, content, limit, options="{}"):
    (site.root / name).write_bytes(content)
    source = f"sources: {{ big: {{ files: {{ {name}: {options} }} }} }}"
    site.write("menba.yaml", f"menba: 1\nproject: limits\n{source}\n")
    assert_refused(site, ["run"], limit)


def endless(start, filler=b"x"):
    """Two GiB once it is unpacked."""
    return gzip.compress(start) + gzip.compress(filler * (MIB // len(filler))) * 2048


def aliases(indent=""):
    """A billion strings once it is expanded."""
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 10)]
    return "".join(f"{indent}{line}\n" for line in [f"a0: &a0 {'x' * 1000}", *levels])


def entities(body):
    levels = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    return f'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e0 "xxxxxxxxxx">{levels}]>{body}'


@pytest.mark.parametrize(
    ("name", "start", "filler"),
    [
        ("a.csv.gz", b"a\n", b"x"),
        ("quoted.csv.gz", b'a\n"', b"x" * 63 + b"\n"),
        ("header.csv.gz", b"", b"x"),
        ("a.tsv.gz", b"a\n", b"x"),
        ("a.txt.gz", b"", b"x"),
        ("a.jsonl.gz", b'{"a": "', b"x"),
        ("a.json.gz", b'[{"a": "', b"x"),
        ("a.yaml.gz", b"a: ", b"x"),
        ("a.conllu.gz", b"", b"# " + b"x" * 1021 + b"\n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_record_past_64_mib(site, name, start, filler):
    assert_source_refused(site, name, endless(start, filler), "64 MiB")


def test_a_row_of_nothing_but_commas(site):
    assert_source_refused(site, "a.csv.gz", endless(b"a\n", b","), "4,000,000 fields")


def test_a_yaml_record_that_aliases_blow_up(site):
    assert_source_refused(site, "a.yaml", aliases().encode(), "64 MiB")


@pytest.mark.parametrize(
    ("name", "opening", "closing"),
    [("a.json", "[", "]"), ("a.jsonl", '{"a":[', "]}"), ("a.yaml", "[", "]"), ("b.yaml", "- ", "")]
    + [("a.xml", "<a>", "</a>")],
)
def test_a_record_nested_past_128(site, name, opening, closing):
    assert_source_refused(site, name, (opening * DEEP + "1" + closing * DEEP).encode(), "128")


def test_xml_entities_are_not_expanded(site):
    assert_source_refused(site, "a.xml", entities('<a id="&e9;"/>').encode(), "entit")


@pytest.mark.parametrize("file", ["menba.yaml", "proposal.yaml"])
@pytest.mark.parametrize("fault", ["aliases", "size", "depth"])
def test_a_declaration_past_its_limits(site, file, fault):
    arguments = ["run"]
    if file == "proposal.yaml":
        site.menba("run")
        arguments = ["curate", "propose", file]
    start = {"menba.yaml": "menba: 1\nsteps:\n", "proposal.yaml": "actions:\n- add:\n   values:\n"}
    deep = f"    a: {'[' * DEEP}{']' * DEEP}\n"
    site.write(file, start[file] + (deep if fault == "depth" else aliases("    ")))
    if fault == "size":
        with open(site.root / file, "ab") as sparse:
            sparse.truncate(2048 * MIB)
    assert_refused(site, arguments, "128" if fault == "depth" else "16 MiB")


def test_a_lineage_report_past_64_mib(site):
    flood = "head -c 70000000 /dev/zero | tr -c x x > $MENBA_LINEAGE/report.jsonl"
    pipeline = PIPELINE.replace("run: grep", f"run: {flood}; grep")
    site.write("menba.yaml", pipeline.replace("match: { code: code }", "by: reported"))
    assert_refused(site, ["run"], "64 MiB")


def convert(notation, name):
    options = ["--base-iri", "https://example.org/", "--model-id", "m", "-o", "m.trig"]
    return ["arch", "convert", notation, name, *options]


DEFINES = "".join(f"!define A{n} {f'A{n - 1} ' * 10}\n" for n in range(1, 12))
MODELS = {
    "entities": ("bpmn", "a.bpmn", entities('<definitions id="&e9;"/>'), "DOCTYPE"),
    "deep-xml": ("bpmn", "a.bpmn", "<a>" * DEEP + "</a>" * DEEP, "128"),
    "aliases": ("backstage", "a.yaml", aliases(), "16 MiB"),
    "deep-yaml": ("backstage", "a.yaml", "[" * DEEP + "]" * DEEP, "128"),
    "macros": ("plantuml", "a.puml", f"@startuml\n{DEFINES}class A11\n@enduml\n", "16 MiB"),
    "deep-uml": ("plantuml", "a.puml", "@startuml\n" + "package p {\n" * DEEP + "@enduml\n", "128"),
    "include": ("plantuml", "a.puml", "@startuml\n!include ../outside\n@enduml\n", "include-root"),
    "deep-dsl": ("structurizr", "a.dsl", "workspace {\nmodel {\n" + "group g {\n" * DEEP, "128"),
    "dsl-include": (
        "structurizr",
        "a.dsl",
        "workspace {\n!include ../outside\n}\n",
        "include-root",
    ),
}


@pytest.mark.parametrize("model", MODELS)
def test_a_model_past_its_limits(site, model):
    notation, name, text, limit = MODELS[model]
    site.write("../outside", "\n")
    site.write(name, text)
    assert_refused(site, convert(notation, name), limit)


def test_a_zipped_model_past_64_mib(site):
    with zipfile.ZipFile(site.root / "a.archimate", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model.xml", b" " * (65 * MIB))
    assert_refused(site, convert("archimate", "a.archimate"), "64 MiB")


def zstd_of_2_gib():
    """A frame of unstated size, whose blocks each repeat one byte 128 Ki times."""
    block = (128 << 10) << 3 | 0b010
    blocks = [block] * 16383 + [block | 1]
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(it.to_bytes(3, "little") + b" " for it in blocks)


def reseal(site, edit):
    """Changes the manifest, and signs it again as a dishonest publisher would."""
    manifest = json.loads(site.read("dist/manifest.json"))
    edit(manifest)
    text = json.dumps(manifest, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    site.write("dist/manifest.json", text)
    (site.root / "dist/manifest.json.sig").unlink()
    key = site.folder / "home/id_ed25519"
    sign = ["ssh-keygen", "-q", "-Y", "sign", "-n", "menba", "-f", key, "dist/manifest.json"]
    subprocess.run(sign, cwd=site.root, check=True)


@pytest.mark.parametrize(
    ("part", "fault"),
    [("bindings", "larger than its declared"), (".set.", "increasing"), (".table.", "increasing")],
)
def test_a_bundle_part_past_its_declared_size(site, part, fault):
    site.menba("run")
    site.menba(*PUBLISH)
    bomb = zstd_of_2_gib()

    def plant(manifest):
        entry = next(file for file in manifest["files"] if part in file["path"])
        (site.root / "dist" / entry["path"]).write_bytes(bomb)
        entry.update(size=len(bomb), sha256=hashlib.sha256(bomb).hexdigest())

    reseal(site, plant)
    assert_refused(site, ["verify", "dist"], fault, status=1)
