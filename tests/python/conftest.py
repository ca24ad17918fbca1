"""`$MENBA` names the binary under test."""

import os
import shutil
import site
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from projects import REPOSITORY, Project


@pytest.fixture(scope="session")
def installation(tmp_path_factory):
    """An environment laid out as the wheel leaves one, which sees this one's packages too."""
    root = tmp_path_factory.mktemp("installation")
    venv.create(root, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "posix_prefix", {"base": root}))
    shutil.copytree(REPOSITORY / "python/menba", packages / "menba")
    (packages / "outer.pth").write_text("\n".join(site.getsitepackages()))
    shutil.copy(os.environ.get("MENBA", REPOSITORY / "target/debug/menba"), root / "bin/menba")
    return root


@pytest.fixture
def project(installation, tmp_path, monkeypatch):
    """An empty project with a key of its own, as the current folder."""
    for name in [name for name in os.environ if name.startswith("MENBA_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("MENBA_HOME", str(tmp_path / "home"))
    # A step may read an environment only if it is on PATH, so the outer one stays there.
    path = [installation / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, path)))
    monkeypatch.setattr(sys, "executable", str(installation / "bin/python3"))
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return Project()
