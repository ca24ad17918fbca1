"""A generated Backstage catalog, converted by menba and then rewritten by Oxigraph.

Usage: arch.py BINARY [ENTITIES]
"""

import random
import sys
import tempfile
from pathlib import Path

from jobs import Cost, heading, measure, median, report

ENTITIES_PER_FILE = 10
ROUNDS = 3

REWRITE = """\
from pyoxigraph import RdfFormat, parse, serialize

# The prefixes are known once the first statement is read.
head = parse(path="out.trig")
next(head)
serialize(parse(path="out.trig"), "again.trig", RdfFormat.TRIG, prefixes=head.prefixes)
"""


def descriptor(kind: str, name: str, spec: dict[str, str]) -> str:
    fields = "".join(f"  {field}: {value}\n" for field, value in spec.items())
    return (
        f"apiVersion: backstage.io/v1alpha1\nkind: {kind}\nmetadata:\n  name: {name}\n"
        f"  description: The {kind} called {name}\n  tags: [generated, {kind.lower()}]\n"
        f"spec:\n{fields}"
    )


def lay_out_catalog(folder: Path, entities: int) -> None:
    """Each file is a team with its system, a database, two APIs and five components."""
    seeded = random.Random(3)
    files = entities // ENTITIES_PER_FILE
    for team in range(files):
        owner = {"owner": f"team-{team}"}
        part = owner | {"system": f"system-{team}", "lifecycle": "production"}
        documents = [
            descriptor("Group", f"team-{team}", {"type": "team", "parent": f"team-{team // 10}"}),
            descriptor("System", f"system-{team}", owner),
            descriptor("Resource", f"store-{team}", part | {"type": "database"}),
        ]
        for api in range(2):
            documents.append(descriptor("API", f"api-{team}-{api}", part | {"type": "openapi"}))
        for service in range(5):
            uses = {
                "type": "service",
                "providesApis": f"[api-{team}-{service % 2}]",
                "consumesApis": f"[api-{seeded.randrange(files)}-0]",
                "dependsOn": f"[resource:store-{team}]",
            }
            documents.append(descriptor("Component", f"service-{team}-{service}", part | uses))
        path = folder / "catalog" / f"team-{team}" / "catalog-info.yaml"
        path.parent.mkdir(parents=True)
        path.write_text("---\n".join(documents))


def convert(menba: Path, folder: Path) -> Cost:
    flags = ["--base-iri", "https://example.org/kg/", "--strict", "-o", "out.trig"]
    return measure([menba, "arch", "convert", "backstage", "catalog", *flags], folder)


def main(menba: Path, entities: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        large, small = Path(scratch, "large"), Path(scratch, "small")
        lay_out_catalog(large, entities)
        lay_out_catalog(small, entities // 10)
        # In turns, so that a change in the machine's load touches all three.
        rounds = [
            (
                convert(menba, large),
                measure([sys.executable, "-c", REWRITE], large),
                convert(menba, small),
            )
            for _ in range(ROUNDS)
        ]
        size = (large / "out.trig").stat().st_size / 1e6
    ours, peer, tenth = (median(costs) for costs in zip(*rounds, strict=True))
    heading()
    report(
        f"Convert {entities:,} entities, over Oxigraph's rewrite",
        ours.seconds / peer.seconds,
        f"{ours.seconds:.2f} s against {peer.seconds:.2f} s, {size:.0f} MB of TriG",
    )
    report("Peak memory, MB", ours.megabytes)
    report(
        "Time for ten times the entities",
        ours.seconds / tenth.seconds,
        f"{ours.seconds:.2f} s against {tenth.seconds:.2f} s",
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 50_000)
