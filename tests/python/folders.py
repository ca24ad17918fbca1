"""A scratch project, and the binary that `$MENBA` names, run in it as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
MENBA = Path(os.environ.get("MENBA", REPOSITORY / "target/debug/menba")).resolve()


class Folder:
    def __init__(self, parent, files=()):
        self.root = parent / "project"
        self.root.mkdir()
        self.home = parent / "home"
        for path, content in dict(files).items():
            self.write(path, content)

    def __truediv__(self, path):
        return self.root / path

    def write(self, path, content):
        """Bytes, text, or else JSON, which is YAML too."""
        if not isinstance(content, str | bytes):
            content = json.dumps(content, ensure_ascii=False)
        (self / path).parent.mkdir(parents=True, exist_ok=True)
        (self / path).write_bytes(content.encode() if isinstance(content, str) else content)

    def menba(self, *arguments, status=0):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = {"PATH": path, "HOME": str(Path.home()), "MENBA_HOME": str(self.home)}
        done = subprocess.run(
            [MENBA, *arguments], cwd=self.root, env=environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "panicked" not in done.stderr
        return done

    def ask(self, *arguments, status=0):
        return json.loads(self.menba("--json", *arguments, status=status).stdout)

    def release(self, release, out="dist"):
        self.menba("run")
        self.menba("publish", release, "--out", out, "--approve")
        return self
