"""`tools/verify_bundle.py` and `menba verify` agree on fresh bundles, and on damaged ones."""

import base64
import hashlib
import json
import os
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
import zstandard
from cryptography.hazmat.primitives import serialization
from projects import second_verifier

GRAPH = "companions/provenance-bindings.jsonl.zst"
# More than one leaf of 4,096 members and one frame of evidence, in a tree that is not balanced.
WELLS = 9000
PIPELINE = """
    menba: 1
    project: wells
    sources:
      survey:
        license: CC0-1.0
        evidence: bundled
        files: { raw/wells.csv: { key: id } }
      atlas:
        license: CC-BY-4.0
        attribution: "The \\"Göl\\" atlas \\U0001F30A"
        evidence: referenced
        files: { raw/valleys.csv: { key: valley } }
      owners:
        license: CC0-1.0
        evidence: restricted
        files: { raw/consents.csv: { key: valley } }
    steps:
      filter:
        run: grep -v ',dry$' raw/wells.csv > out/wells.csv
        inputs: [raw/wells.csv, raw/valleys.csv, raw/consents.csv]
        outputs:
          out/wells.csv:
            key: id
            from:
              raw/wells.csv: { match: { id: id }, copies: { name: name } }
              raw/valleys.csv: { match: { valley: valley } }
              raw/consents.csv: { match: { valley: valley }, role: boundary_basis }
        excluded:
          raw/wells.csv: [{ reason: out_of_scope, where: { state: dry } }]
      copy:
        run: mkdir -p out/shards && cp raw/valleys.csv out/shards/valleys-1.csv
        inputs: [raw/valleys.csv]
        outputs:
          out/shards/*.csv:
            key: valley
            from: { raw/valleys.csv: { match: { valley: valley } } }
    releases:
      wells:
        license: CC-BY-4.0
        accepts: [MIT]
        outputs: [out/wells.csv, out/shards/*.csv]
"""


def publish_wells(project, count):
    rows = (f"W{n},Kuyu ğ{n},V{n % 2},{'wet' if n % 30 else 'dry'}\n" for n in range(count))
    project.write("raw/wells.csv", "id,name,valley,state\n" + "".join(rows))
    project.write("raw/valleys.csv", "valley,title\nV0,North\nV1,South\n")
    project.write("raw/consents.csv", "valley,form\nV0,F-1\nV1,F-2\n")
    project.write("menba.yaml", PIPELINE)
    project.release("wells")


@pytest.fixture
def wells(project):
    publish_wells(project, 5)
    return project


def assert_accepted(release):
    done = second_verifier("dist", "maintainer.pub")
    assert (done.stderr, done.stdout) == ("", f"{release}: the signature, digests and roots hold\n")


def assert_refused(cause, trust="maintainer.pub"):
    done = second_verifier("dist", trust)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith(f"invalid: {cause}"), done.stderr
    first = subprocess.run(["menba", "verify", "dist", "--trust", trust], capture_output=True)
    assert first.returncode == 1, first


def read(path):
    return json.loads(Path("dist", path).read_bytes())


def canonical(value):
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode()


def sign(manifest):
    """Writes a manifest, signed with the project's own key."""

    def strings(*values):
        return b"".join(struct.pack(">I", len(value)) + value for value in values)

    key_file = Path(os.environ["MENBA_HOME"], "id_ed25519")
    key = serialization.load_ssh_private_key(key_file.read_bytes(), None)
    text = canonical(manifest)
    terms = strings(b"menba", b"", b"sha512")
    signature = key.sign(b"SSHSIG" + terms + strings(hashlib.sha512(text).digest()))
    public = strings(strings(b"ssh-ed25519", key.public_key().public_bytes_raw()))
    blob = b"SSHSIG\0\0\0\1" + public + terms + strings(strings(b"ssh-ed25519", signature))
    body = base64.b64encode(blob).decode()
    lines = [body[start : start + 70] for start in range(0, len(body), 70)]
    armoured = ["-----BEGIN SSH SIGNATURE-----", *lines, "-----END SSH SIGNATURE-----", ""]
    Path("dist/manifest.json").write_bytes(text)
    Path("dist/manifest.json.sig").write_text("\n".join(armoured))


def replace(manifest, path, plain):
    """Changes a file and its line of the manifest, and gives its digest."""
    (entry,) = (entry for entry in manifest["files"] if entry["path"] == path)
    stored = plain
    if "expanded" in entry:
        stored, entry["expanded"] = zstandard.compress(plain), len(plain)
    Path("dist", path).write_bytes(stored)
    entry.update(size=len(stored), sha256=hashlib.sha256(stored).hexdigest())
    return entry["sha256"]


def expanded(path):
    stored = Path("dist", path).read_bytes()
    return zstandard.ZstdDecompressor().stream_reader(stored, read_across_frames=True).read()


def reseal(path, plain):
    """Changes a file, then brings the public root and all that binds it up to date."""
    manifest = read("manifest.json")
    replace(manifest, path, plain)
    report, attestation = read("closure-report.json"), read("attestation.json")
    later = ("closure-report.json", "attestation.json")
    files = [entry for entry in manifest["files"] if entry["path"] not in later]
    root = inventory("menba-public-projection-v1", files)
    manifest["public_root"] = report["public_root"] = attestation["public_root"] = root
    digest = replace(manifest, "closure-report.json", canonical(report))
    manifest["report"] = attestation["report"] = digest
    manifest["attestation"] = replace(manifest, "attestation.json", canonical(attestation))
    sign(manifest)


def inventory(profile, elements):
    level = [hashlib.sha256(b"\0" + canonical(element)).digest() for element in elements]
    while len(level) > 1:
        pairs = zip(level[::2], level[1::2], strict=False)
        odd = level[-1:] if len(level) % 2 else []
        level = [hashlib.sha256(b"\1" + left + right).digest() for left, right in pairs] + odd
    payload = {"count": len(elements), "tree": level[0].hex()}
    return hashlib.sha256(canonical({"payload": payload, "profile": profile})).hexdigest()


def first_path(pattern):
    return min(Path("dist").glob(pattern)).relative_to("dist").as_posix()


def test_accepts_all_three_classes_of_evidence(project):
    publish_wells(project, WELLS)
    nodes = [json.loads(line) for line in expanded(GRAPH).splitlines()]
    classes = {node["source"]["class"] for node in nodes if "source" in node}
    assert classes == {"bundled", "referenced", "restricted"}
    assert max(len(node["excerpt"]["frames"]) for node in nodes if "excerpt" in node) > 1
    assert_accepted("wells@1")


def test_accepts_a_release_that_depends_on_another(wells):
    wells.edit("menba.yaml", "accepts: [MIT]", "depends: [wells@1]")
    wells.run()
    shutil.rmtree("dist")
    wells.command("publish", "wells@2", "--out", "dist", "--approve")
    assert b'"earlier"' in expanded(GRAPH)
    assert_accepted("wells@2")


def test_accepts_a_corpus_package_and_refuses_other_members(project):
    project.copy("corpus")
    project.release("corpus")
    assert_accepted("corpus@1")
    path = "companions/membership.jsonl.zst"
    reseal(path, expanded(path).split(b"\n", 1)[1])
    assert_refused(f"{path}: sentence: the bundle says")


def test_accepts_a_bundle_that_is_sealed_again_unchanged(wells):
    reseal(GRAPH, expanded(GRAPH))
    assert_accepted("wells@1")
    wells.command("verify", "dist", "--trust", "maintainer.pub")


def test_refuses_a_changed_file(wells):
    wells.edit("dist/data/out/wells.csv", "W1", "W7")
    assert_refused("data/out/wells.csv: changed")


def test_refuses_a_missing_file(wells):
    Path("dist/ATTRIBUTION.md").unlink()
    assert_refused("ATTRIBUTION.md: missing")


def test_refuses_an_extra_file(wells):
    wells.write("dist/data/notes.txt", "")
    assert_refused("data/notes.txt: not in the manifest")


def test_refuses_a_link(wells):
    Path("dist/ATTRIBUTION.md").rename("credits.md")
    Path("dist/ATTRIBUTION.md").symlink_to("../credits.md")
    assert_refused("ATTRIBUTION.md: a link")


def test_refuses_a_changed_manifest(wells):
    wells.edit("dist/manifest.json", "wells@1", "wells@2")
    assert_refused("manifest.json.sig: not a signature of manifest.json")


def test_refuses_another_signer(wells, monkeypatch, tmp_path):
    monkeypatch.setenv("MENBA_HOME", str(tmp_path / "other"))
    wells.write("other.pub", wells.command("key").stdout)
    sign(read("manifest.json"))
    assert second_verifier("dist", "other.pub").returncode == 0
    assert_refused("manifest.json.sig: the signer")


@pytest.mark.parametrize("member", ["public_root", "historical_root", "report", "attestation"])
def test_refuses_a_wrong_root_in_a_signed_manifest(wells, member):
    sign(read("manifest.json") | {member: "0" * 64})
    assert_refused(f"manifest.json: {member}: the bundle says 0000")


def test_refuses_a_graph_that_the_inventories_do_not_cover(wells):
    reseal(GRAPH, expanded(GRAPH).replace(b'"step":"filter"', b'"step":"sifter"'))
    assert_refused("closure-report.json: inventories.runs")


def test_refuses_a_graph_under_another_policy(wells):
    reseal(GRAPH, expanded(GRAPH).replace(b'"MIT"', b'"ISC"'))
    assert_refused("closure-report.json: policies.rights")


def test_refuses_data_that_the_graph_does_not_name(wells):
    path = "data/out/wells.csv"
    reseal(path, Path("dist", path).read_bytes().replace(b"W1", b"W7"))
    assert_refused(f"{path}: the bundle says")


def test_refuses_a_table_with_another_root(wells):
    path = first_path("members/*.table.zst")
    reseal(path, expanded(path)[:-1] + b"\x09")
    assert_refused(f"{path}: root")
