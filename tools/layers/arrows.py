"""Which crate may depend on which."""

from collections.abc import Iterable, Iterator

BASE = {"menba-model", "menba-system", "menba-records", "menba-closure"}
WORKSPACE = BASE | {"menba-pipeline", "menba-store"}
RELEASE = WORKSPACE | {"menba-workspace"}
CURATION = RELEASE | {"menba-release", "menba-lineage"}

# Lowest first: a row names only rows above it.
ALLOWED: dict[str, set[str]] = {
    "menba-testing": set(),
    "menba-model": set(),
    "menba-system": {"menba-model"},
    "menba-arch": {"menba-model", "menba-system"},
    "menba-records": {"menba-model"},
    "menba-closure": {"menba-model", "menba-records"},
    "menba-store": {"menba-model", "menba-system", "menba-records"},
    "menba-pipeline": BASE,
    "menba-lineage": BASE | {"menba-pipeline"},
    "menba-workspace": WORKSPACE,
    "menba-release": RELEASE,
    "menba-curation": CURATION,
    "menba-run": CURATION - {"menba-release"} | {"menba-curation"},
    "menba-core": CURATION | {"menba-curation", "menba-run"},
    "menba-export": BASE | {"menba-core"},
    "menba-server": BASE | {"menba-core"},
    "menba": BASE | {"menba-core", "menba-export", "menba-server", "menba-arch"},
}


def wrong_arrows(crate: str, dependencies: Iterable[str]) -> Iterator[str]:
    if crate not in ALLOWED:
        yield f"{crate} has no row in tools/layers/arrows.py: add one, and one in docs/code-map.md"
        return
    allowed = ", ".join(sorted(ALLOWED[crate])) or "no other crate"
    for dependency in sorted(set(dependencies) - ALLOWED[crate]):
        yield f"{crate} depends on {dependency}, but may depend on {allowed}"
