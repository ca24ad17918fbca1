"""The 1M-row job on a local PostgreSQL, as a ratio to the same job on SQLite.

Both keep their blobs in the project.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jobs import Cost, fresh_copy, heading, lay_out_table, measure, median, report

ROUNDS = 5
NOBODY = 65534


def program(name: str) -> Path:
    folders = [Path("target/services/bin"), *Path("/usr/lib/postgresql").glob("*/bin")]
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if found is None:
        raise SystemExit(f"{name} is not installed: run scripts/install-services")
    return Path(found).resolve()


@contextmanager
def postgres() -> Iterator[str]:
    """A server on loopback with its default durability. Gives its URL, less the database."""
    user = NOBODY if os.getuid() == 0 else None
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:

        def call(name: str, *arguments: str) -> None:
            command = [str(program(name)), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        if user is not None:
            os.chown(folder, user, user)
        call("initdb", "-U", "owner", "-A", "trust", "-E", "UTF8", "--no-locale")
        call("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k ''", "start")
        try:
            yield f"postgresql://owner@127.0.0.1:{port}"
        finally:
            call("pg_ctl", "-m", "immediate", "stop")


def main(menba: Path) -> None:
    commands = {"run": ["run"], "publish": ["publish", "rows@1", "--approve", "--out", "dist"]}
    costs: dict[tuple[str, str], list[Cost]] = {}
    with tempfile.TemporaryDirectory() as scratch, postgres() as server:
        template = Path(scratch, "template")
        lay_out_table(template)
        for number in range(ROUNDS):
            database = f"round_{number}"
            create = [program("createdb"), "--maintenance-db", f"{server}/postgres", database]
            subprocess.run([str(word) for word in create], check=True)
            for ledger, url in {"SQLite": "", "PostgreSQL": f"{server}/{database}"}.items():
                folder = fresh_copy(template, Path(scratch, "project"))
                environment = {"MENBA_LEDGER": url, "MENBA_BLOBS": ""}
                measure([menba, "migrate"], folder, environment)
                for name, arguments in commands.items():
                    cost = measure([menba, *arguments], folder, environment)
                    costs.setdefault((name, ledger), []).append(cost)
    heading()
    for name in commands:
        ours, theirs = (median(costs[name, it]).seconds for it in ("PostgreSQL", "SQLite"))
        detail = f"{ours:.2f} s against {theirs:.2f} s"
        report(f"`{name}` on PostgreSQL over SQLite", ours / theirs, detail)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
