"""`gc`, `backup` and `fsck` know every blob that a project's life stores."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from projects import REPOSITORY

FIXTURES = REPOSITORY / "tests/fixtures"


def blobs(folder):
    return {path.parent.name + path.name: path for path in Path(folder).glob("blobs/??/*")}


def assert_a_backup_has_all(project):
    """A backup copies what the list names. Only the graph of an earlier `run` has no row."""
    project.command("backup", "backup")
    stored, copied = blobs(".menba"), blobs("backup")
    unnamed = [stored[name].read_bytes() for name in stored.keys() - copied.keys()]
    assert [blob[:200] for blob in unnamed if not is_last_run(blob)] == []
    assert len(copied) > 5 * len(unnamed)


def is_last_run(blob):
    return blob.startswith(b'{"graph":') and "release" not in json.loads(blob)["graph"]


@pytest.mark.parametrize("name", ["v1", "v1-unfinished", "v2"])
def test_the_list_has_every_blob_of_a_stored_ledger(project, name):
    shutil.copytree(FIXTURES / name / "project", ".", dirs_exist_ok=True)
    subprocess.run(["tar", "-xzf", FIXTURES / name / "ledger.tar.gz"], check=True)
    assert_a_backup_has_all(project)
    project.command("gc", "--old-sources")
    for command in ["fsck", "replay springs@1", "curate state fixes@1", "curate list"]:
        project.command(*command.split())


def test_the_list_has_every_blob_of_a_whole_life(project):
    shutil.copytree(FIXTURES / "v1/bundle", "vendor/springs")
    shutil.copy(FIXTURES / "v1/maintainer.pub", "vendor")
    project.copy("training-set")
    project.edit(
        "menba.yaml",
        "\nsources:\n",
        "\nsources:\n  springs: { bundle: vendor/springs, trust: vendor/maintainer.pub }\n",
    )
    name, pipeline = "texts", Path("menba.yaml").read_text()
    project.edit(
        "menba.yaml", pipeline[pipeline.index("  split:") : pipeline.index("releases:")], ""
    )
    project.edit("menba.yaml", "out/train.jsonl, out/test.jsonl", "work/unique.jsonl")
    project.release(name)
    project.command("withdraw", "raw/part-*.jsonl", "--row", "1", "--reason", "Asked")
    blocked = subprocess.run(["menba", "check", name], capture_output=True)
    assert blocked.returncode == 1
    project.run()
    project.command("publish", f"{name}@2", "--out", "dist-2", "--approve")
    assert_a_backup_has_all(project)
