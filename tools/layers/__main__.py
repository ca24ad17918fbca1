"""Usage, from the workspace's root: python -m tools.layers [CRATE...]"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .arrows import wrong_arrows
from .circles import circles
from .syntax import Unreadable


def faults(package: dict[str, Any]) -> Iterator[str]:
    ours = (it["name"] for it in package["dependencies"] if "path" in it and it["kind"] != "dev")
    yield from wrong_arrows(package["name"], ours)
    for target in package["targets"]:
        if {"lib", "bin"} & set(target["kind"]):
            try:
                yield from circles(Path(os.path.relpath(target["src_path"])))
            except Unreadable as error:
                yield str(error)


def main(names: list[str]) -> int:
    command = ["cargo", "metadata", "--no-deps", "--offline", "--format-version", "1"]
    packages = {it["name"]: it for it in json.loads(subprocess.check_output(command))["packages"]}
    if unknown := [name for name in names if name not in packages]:
        sys.exit(f"there is no crate {unknown[0]}; the crates are {', '.join(packages)}")
    found = [fault for name in names or packages for fault in faults(packages[name])]
    if found:
        print(*found, "Move what both sides need into a file or crate below both.", sep="\n\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
