#!/usr/bin/env python3
"""Checks the signature, digests, roots and file ids of a menba bundle.

It follows docs/bundle.md and shares no code with menba, so that each checks the other. It does not
cut files into records or compute the closure: for those, run `menba verify`.

Needs `cryptography` and `zstandard`. Exits 0 if the bundle is valid and 1 if it is not.
"""

import argparse
import base64
import hashlib
import json
import os
import re
import stat
import sys
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

import zstandard
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

MANIFEST = "manifest.json"
SIGNATURE = "manifest.json.sig"
REPORT = "closure-report.json"
ATTESTATION = "attestation.json"
GRAPH = "companions/provenance-bindings.jsonl.zst"
MEMBERSHIP = "companions/membership.jsonl.zst"
ID_NAMESPACE = uuid.UUID("0b0f4f6e-5d0c-4c57-9a55-6d656e626131")
MEMBERS_PER_LEAF = 4096
DISCLOSURE_POLICIES = {
    None: "86edb79cf51e03422252b8ca3b10b7d258d70f22690aedbaa02fb97b3d73174d",
    "corpus": "73fa377f38fc5396551b746e5049fb6b7cd1adf6e2cd5437ce760b6261307fe4",
}
ADDED_IN_V2 = [
    ("compares", "by:names"),
    ("compares", "elsewhere"),
    ("compares", "keys"),
    ("link", "compares:compares"),
    ("disclosure", "terms:terms"),
    ("terms", "license"),
    ("terms", "records"),
    ("terms", "source"),
    ("account", "tested:tested"),
    ("tested", "assurance"),
    ("tested", "trial:trial"),
    ("tested", "context"),
    ("tested", "unchecked_exclusions"),
    ("link", "spans:spans"),
    ("spans", "fields"),
    ("spans", "records:members"),
    ("spans", "cited:members"),
    ("spans", "bounds:members"),
    ("spans", "offsets:members"),
    ("profile", "archive"),
    ("profile", "partitions"),
    ("link", "context"),
    ("link", "trial:trial"),
    ("trial", "verdict"),
    ("trial", "records"),
    ("trial", "why"),
    ("exclusion", "unchecked"),
]
TABLE_MEMBERS = ("edges", "records", "cited", "bounds", "offsets")
FORMATS = ("menba-bundle-v1", "menba-bundle-v2")
BLOCKING_SETS = [
    "missing_support",
    "unused_bundled_evidence",
    "dangling_or_incompatible_edges",
    "lineage_cycles",
    "containment_cycles",
    "incomplete_runs",
    "count_or_root_disagreements",
    "unverified_terminal_sources",
    "intake_partition_gaps",
    "intake_partition_duplicates",
    "intake_partition_overlaps",
    "rights_or_attribution_blockers",
    "public_metadata_leaks",
]

Json = Any


class Invalid(Exception):
    """The first way in which a bundle is not as the format says."""


def require(holds: bool, problem: str) -> None:
    if not holds:
        raise Invalid(problem)


def expect(what: str, declared: Json, computed: Json) -> None:
    require(declared == computed, f"{what}: the bundle says {declared}, but it is {computed}")


def canonical(value: Json) -> bytes:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode()


def parse(path: str, text: bytes) -> Json:
    def not_an_integer(number: str) -> NoReturn:
        raise Invalid(f"{path}: {number} is not an integer")

    value = json.loads(text, parse_float=not_an_integer, parse_constant=not_an_integer)
    require(canonical(value) == text, f"{path}: not canonical JSON")
    return value


def parse_lines(path: str, text: bytes) -> list[Json]:
    *lines, rest = text.split(b"\n")
    require(not rest, f"{path}: the last line does not end")
    return [parse(path, line) for line in lines]


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def envelope(profile: str, payload: Json) -> bytes:
    return canonical({"payload": payload, "profile": profile})


def root(profile: str, payload: Json) -> str:
    return digest(envelope(profile, payload))


def tree(leaves: Sequence[bytes]) -> bytes:
    if len(leaves) < 2:
        return hashlib.sha256(b"\0" + leaves[0] if leaves else b"").digest()
    split = 1 << ((len(leaves) - 1).bit_length() - 1)
    return hashlib.sha256(b"\1" + tree(leaves[:split]) + tree(leaves[split:])).digest()


def counted(profile: str, count: int, leaves: Sequence[bytes]) -> str:
    return root(profile, {"count": count, "tree": tree(leaves).hex()})


def inventory(profile: str, elements: Sequence[Json]) -> str:
    return counted(profile, len(elements), [canonical(element) for element in elements])


def content_id(profile: str, payload: Json) -> str:
    return str(uuid.uuid5(ID_NAMESPACE, envelope(profile, payload).decode()))


def pieces(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]


def ssh_string(data: bytes) -> bytes:
    return len(data).to_bytes(4, "big") + data


def ssh_strings(data: bytes) -> Iterator[bytes]:
    at = 0
    while at < len(data):
        end = at + 4 + int.from_bytes(data[at : at + 4], "big")
        require(end <= len(data), f"{SIGNATURE}: cut short")
        yield data[at + 4 : end]
        at = end


def signer_of(message: bytes, armoured: bytes) -> str:
    """The key that signed `message`, in base64 as in a `.pub` file. See PROTOCOL.sshsig."""
    begin, *body, end = armoured.decode().strip().splitlines()
    armour = ("-----BEGIN SSH SIGNATURE-----", "-----END SSH SIGNATURE-----")
    blob = base64.b64decode("".join(body), validate=True)
    require((begin, end) == armour and blob[:10] == b"SSHSIG\0\0\0\1", f"{SIGNATURE}: not SSHSIG")
    key, namespace, reserved, hash_name, signature = ssh_strings(blob[10:])
    key_type, raw_key = ssh_strings(key)
    signature_type, raw_signature = ssh_strings(signature)
    require(key_type == signature_type == b"ssh-ed25519", f"{SIGNATURE}: not Ed25519")
    require(namespace == b"menba", f"{SIGNATURE}: not in the namespace menba")
    require(hash_name in (b"sha256", b"sha512"), f"{SIGNATURE}: an unknown hash")
    hashed = hashlib.new(hash_name.decode(), message).digest()
    signed = b"SSHSIG" + b"".join(map(ssh_string, [namespace, reserved, hash_name, hashed]))
    try:
        Ed25519PublicKey.from_public_bytes(raw_key).verify(raw_signature, signed)
    except InvalidSignature:
        raise Invalid(f"{SIGNATURE}: not a signature of {MANIFEST}") from None
    return base64.b64encode(key).decode()


def path_text(name: str) -> str:
    """A file name as a bundle writes it. Python decodes a stray byte as U+DC00 plus the byte."""
    return re.sub(
        "[\ufffd\udc80-\udcff]",
        lambda found: "".join(f"\ufffd{byte:02X}" for byte in os.fsencode(found[0])),
        name,
    )


def list_files(folder: Path, prefix: str = "") -> Iterator[tuple[str, Path]]:
    for entry in folder.iterdir():
        path, mode = prefix + path_text(entry.name), entry.lstat().st_mode
        if stat.S_ISDIR(mode):
            yield from list_files(entry, path + "/")
        else:
            require(stat.S_ISREG(mode), f"{path}: a link or a special file")
            yield path, entry


def expand(path: str, stored: bytes, size: int) -> bytes:
    reader = zstandard.ZstdDecompressor().stream_reader(stored, read_across_frames=True)
    plain = bytearray()
    while len(plain) <= size and (chunk := reader.read(1 << 20)):
        plain += chunk
    require(len(plain) == size, f"{path}: does not expand to {size} bytes")
    return bytes(plain)


class Bundle:
    """A folder whose files are exactly those of its signed manifest."""

    def __init__(self, folder: Path) -> None:
        self.found = dict(list_files(folder))
        self.signer = signer_of(self.stored(MANIFEST), self.stored(SIGNATURE))
        self.manifest = parse(MANIFEST, self.stored(MANIFEST))
        require(self.manifest["format"] in FORMATS, f"format: {self.manifest['format']} is unknown")
        self.listed = {entry["path"]: entry for entry in self.manifest["files"]}
        paths = [entry["path"] for entry in self.manifest["files"]]
        require(paths == sorted(self.listed), f"{MANIFEST}: paths repeat or are out of order")
        for path in sorted(self.found.keys() - {MANIFEST, SIGNATURE}):
            require(path in self.listed, f"{path}: not in the manifest")
        for path, entry in self.listed.items():
            stored = self.stored(path)
            unchanged = (entry["size"], entry["sha256"]) == (len(stored), digest(stored))
            require(unchanged, f"{path}: changed")

    def stored(self, path: str) -> bytes:
        require(path in self.found, f"{path}: missing")
        return self.found[path].read_bytes()

    def plain(self, path: str) -> bytes:
        return expand(path, self.stored(path), self.listed[path]["expanded"])


class Graph:
    def __init__(self, bundle: Bundle) -> None:
        self.lines = parse_lines(GRAPH, bundle.plain(GRAPH))
        require(all(len(line) == 1 for line in self.lines), f"{GRAPH}: a line is not one node")
        self.release = self.lines[1]["release"]

    def nodes(self, kind: str) -> list[Json]:
        return [line[kind] for line in self.lines if kind in line]

    def accounted(self, member: str) -> list[Json]:
        return [item for run in self.nodes("run") for item in run["account"][member]]


def check_manifest(bundle: Bundle, graph: Graph, report: Json) -> None:
    manifest = bundle.manifest
    projected = [file for file in manifest["files"] if file["path"] not in (REPORT, ATTESTATION)]
    computed = {
        "public_root": inventory("menba-public-projection-v1", projected),
        "historical_root": inventory(
            "menba-historical-manifests-v1", graph.release.get("depends", [])
        ),
        "report": digest(bundle.stored(REPORT)),
        "attestation": digest(bundle.stored(ATTESTATION)),
        "disclosure_policy": report["policies"]["disclosure"],
    }
    for member, value in computed.items():
        expect(f"{MANIFEST}: {member}", manifest[member], value)
    expect(f"{MANIFEST}: release", manifest["release"].split("@")[0], graph.release["name"])


def check_report(bundle: Bundle, graph: Graph, report: Json) -> None:
    release = graph.release
    computed = {
        "format": "menba-closure-report-v1",
        "public_root": bundle.manifest["public_root"],
        "publishable": True,
        "limitations": release.get("limitations", []),
        "blocking": {name: {"count": 0, "items": []} for name in BLOCKING_SETS},
    }
    for member, value in computed.items():
        expect(f"{REPORT}: {member}", report[member], value)

    lists = {f"{kind}s": graph.nodes(kind) for kind in ("source", "file", "run", "assertion")}
    lists |= {member: graph.accounted(member) for member in ("links", "partitions")}
    lists |= {member: release.get(member, []) for member in ("outputs", "checks")}
    lists["dependencies"] = release.get("depends", [])
    expect(f"{REPORT}: inventories", sorted(report["inventories"]), sorted(lists))
    for kind, elements in lists.items():
        value = {"count": len(elements), "root": inventory(f"menba-inventory-{kind}-v1", elements)}
        expect(f"{REPORT}: inventories.{kind}", report["inventories"][kind], value)

    accepts = [[each["license"], "assertion" in each] for each in release.get("accepts", [])]
    policies = {
        "closure": {"blocking": BLOCKING_SETS, "require_records": release["require_records"]},
        "rights": {"accepts": accepts, "license": release.get("license")},
        "access": {"classes": ["bundled", "referenced", "restricted"]},
    }
    digests = {name: root(f"menba-{name}-policy-v1", terms) for name, terms in policies.items()}
    digests["disclosure"] = DISCLOSURE_POLICIES[release.get("profile")]
    ids = {name: f"menba-{name}-policy-v1" for name in digests}
    if bundle.manifest["format"] != FORMATS[0]:
        ids["disclosure"] = "menba-disclosure-policy-v2"
        extension = {"added": sorted(ADDED_IN_V2), "extends": digests["disclosure"]}
        digests["disclosure"] = root(ids["disclosure"], extension)
    for name, sha256 in digests.items():
        value = {"id": ids[name], "sha256": sha256}
        expect(f"{REPORT}: policies.{name}", report["policies"][name], value)


def check_attestation(bundle: Bundle) -> None:
    attestation = parse(ATTESTATION, bundle.stored(ATTESTATION))
    computed = {
        "format": "menba-attestation-v1",
        "result": "passed",
        "public_root": bundle.manifest["public_root"],
        "report": bundle.manifest["report"],
    }
    for member, value in computed.items():
        expect(f"{ATTESTATION}: {member}", attestation[member], value)


def check_files(bundle: Bundle, graph: Graph) -> None:
    for file in graph.nodes("file"):
        name, profile = file["name"], file["profile"]
        identity = [file["artifact"], f"menba-{profile['format']}-v1", profile]
        expect(f"{name}: id", file["id"], content_id("menba-file-v1", identity))
        if file["id"] not in graph.release["outputs"]:
            continue
        parts = [[part["path"], part["size"], part["sha256"]] for part in file.get("parts", [])]
        for path, size, sha256 in parts:
            listed = bundle.listed[f"data/{path}"]
            expect(f"data/{path}", [size, sha256], [listed["size"], listed["sha256"]])
        single = len(parts) == 1 and parts[0][0] == name.split("#")[0]
        computed = parts[0][2] if single else inventory("menba-parts-v1", parts)
        expect(f"{name}: sha256", file["sha256"], computed)


def named_members(value: Json, member: str = "") -> Iterator[tuple[str, int, str]]:
    """The kind, count and root of each set and table that is named under `value`."""
    if isinstance(value, list):
        for element in value:
            yield from named_members(element, member)
    elif isinstance(value, dict) and value.keys() == {"count", "root"}:
        yield "table" if member in TABLE_MEMBERS else "set", value["count"], value["root"]
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from named_members(inner, name)


def check_members(bundle: Bundle, graph: Graph) -> None:
    kinds = {"set": (4, "menba-record-set-v1"), "table": (8, "menba-lineage-table-v1")}
    for kind, count, declared in sorted(set(named_members(graph.lines))):
        width, profile = kinds[kind]
        path = f"members/{declared}.{kind}.zst"
        plain = bundle.plain(path)
        expect(f"{path}: size", count * width, len(plain))
        members = pieces(plain, width)
        require(members == sorted(set(members)), f"{path}: not strictly increasing")
        leaves = pieces(plain, width * MEMBERS_PER_LEAF)
        expect(f"{path}: root", declared, counted(profile, count, leaves))


def check_evidence(bundle: Bundle, graph: Graph) -> None:
    for excerpt in graph.nodes("excerpt"):
        if not excerpt["rows"]["count"]:
            continue
        path = f"evidence/{excerpt['file']}.jsonl.zst"
        stored, start, rows = bundle.stored(path), 0, []
        for frame in excerpt["frames"]:
            end = start + frame["size"]
            lines = parse_lines(path, expand(path, stored[start:end], frame["expanded"]))
            expect(f"{path}: a frame's first row", frame["first"], lines[0]["row"])
            rows += [line["row"].to_bytes(4, "big") for line in lines]
            start = end
        expect(f"{path}: size of the frames", start, len(stored))
        named = bundle.plain(f"members/{excerpt['rows']['root']}.set.zst")
        require(b"".join(rows) == named, f"{path}: its rows are not the excerpt's")


def check_membership(bundle: Bundle, graph: Graph) -> None:
    for corpus in graph.nodes("corpus"):
        lines = parse_lines(MEMBERSHIP, bundle.plain(MEMBERSHIP))
        for coverage in corpus["coverage"]:
            kind = coverage["member_kind"]
            ids = [line["id"] for line in lines if line["member_kind"] == kind]
            declared = [coverage["member_count"], coverage["membership_root"]]
            computed = [len(ids), inventory("menba-corpus-membership-v1", ids)]
            expect(f"{MEMBERSHIP}: {kind}", declared, computed)


def verify(folder: Path, trusted: Path) -> str:
    """The bundle's `NAME@VERSION`, if it is valid and signed by a key in `trusted`."""
    keys = re.findall(r"^ssh-ed25519 (\S+)", trusted.read_text(encoding="utf-8"), re.MULTILINE)
    try:
        bundle = Bundle(folder)
        require(bundle.signer in keys, f"{SIGNATURE}: the signer {bundle.signer} is not trusted")
        graph, report = Graph(bundle), parse(REPORT, bundle.stored(REPORT))
        check_manifest(bundle, graph, report)
        check_report(bundle, graph, report)
        check_attestation(bundle)
        check_files(bundle, graph)
        check_members(bundle, graph)
        check_evidence(bundle, graph)
        check_membership(bundle, graph)
    except (LookupError, TypeError, ValueError, zstandard.ZstdError) as error:
        raise Invalid(f"malformed: {error!r}") from error
    return str(bundle.manifest["release"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path, help="the bundle's folder")
    parser.add_argument("--trust", type=Path, required=True, help="a file as `menba key` prints")
    arguments = parser.parse_args()
    try:
        release = verify(arguments.bundle, arguments.trust)
    except Invalid as problem:
        # The message may quote the bundle, so control characters are escaped.
        sys.exit(f"invalid: {ascii(str(problem))[1:-1]}")
    except OSError as error:
        parser.error(str(error))
    print(f"{ascii(release)[1:-1]}: the signature, digests and roots hold")


if __name__ == "__main__":
    main()
