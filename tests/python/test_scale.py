"""Budgets of memory and descriptors, a small ledger, and shards on other machines."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import services
import zstandard
from distributed import Client, LocalCluster
from projects import sources

import menba
import menba.dask

PIPELINE = """
    menba: 1
    project: p
    sources:
      s:
        license: CC0-1.0
        evidence: bundled
        files: {{ "{source}": {{ key: id }} }}
    steps:
      f:
        run: {run}
        inputs: ["{source}"]
        trial: "off"
        outputs:
          "{output}": {{ key: id, from: {{ "{source}": {rule} }} }}
    releases:
      r: {{ license: CC0-1.0, outputs: ["{output}"] }}
"""
COPIES = "{ match: { id: id }, copies: { text: text } }"


def declare(project, source, run, output, rule=COPIES):
    text = PIPELINE.format(source=source, run=json.dumps(run), output=output, rule=rule)
    project.write("menba.yaml", text)


def table(path, rows, words=1, first=0):
    seeded = random.Random(first)
    known = [f"{seeded.getrandbits(30):x}" for _ in range(500)]
    Path(path).parent.mkdir(exist_ok=True)
    lines = (f"K{first + n},{' '.join(seeded.choices(known, k=words))}\n" for n in range(rows))
    Path(path).write_text("id,text\n" + "".join(lines))


def limited(arguments, limit=None, most=None):
    def impose():
        if limit is not None:
            resource.setrlimit(limit, (most, most))

    command = ["menba", "--json", *arguments]
    return subprocess.run(command, preexec_fn=impose, capture_output=True, text=True)


def size_of(folder):
    return sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())


def test_a_small_budget_spills_and_changes_no_answer(project):
    table("raw/a.csv", 300_000)
    declare(project, "raw/a.csv", "cp raw/a.csv out/a.csv", "out/a.csv")
    assert limited(["--memory=16MB", "run"]).returncode == 0
    assert sources("out/a.csv", key="K299999") == [("raw/a.csv", 300_000)]
    assert not list(Path(".menba").glob(".tmp*"))

    # Only what is spilled needs a file so large.
    project.edit("menba.yaml", COPIES, "{ match: { id: id } }")
    full = limited(["--memory=16MB", "run"], resource.RLIMIT_FSIZE, 1 << 20)
    assert (full.returncode, json.loads(full.stdout)["error"]["code"]) == (2, "limit_exceeded")
    assert "cannot spill" in full.stderr
    assert limited(["--memory=1MB", "run"]).returncode == 2


def test_a_limit_on_the_size_of_files_is_an_error_and_no_signal(project):
    table("raw/a.csv", 100_000)
    declare(project, "raw/a.csv", "cp raw/a.csv out/a.csv", "out/a.csv")
    refused = limited(["run"], resource.RLIMIT_FSIZE, 1 << 20)
    assert (refused.returncode, "File too large" in refused.stderr) == (2, True)
    project.command("fsck")


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_more_shards_than_descriptors(project, suffix):
    for number in range(300):
        table(f"raw/{number}.csv", 2, first=2 * number)
    if suffix:
        subprocess.run("gzip raw/*", shell=True, check=True)
    source = f"raw/*.csv{suffix}"
    declare(project, source, "(echo id,text; zcat -f raw/* | grep ^K) > a.csv", "a.csv")
    for command in [
        ["run"],
        ["trace", "a.csv", "--row=5"],
        ["why", source, "--key=K7"],
        ["withdraw", source, "--key=K7", "--reason=asked"],
        ["run"],
        ["publish", "r@1", "--approve", "--out=dist"],
        ["verify", "dist"],
    ]:
        done = limited(command, resource.RLIMIT_NOFILE, 200)
        assert done.returncode == 0, done.stdout


def test_every_record_with_every_other_is_stored_as_one_group(project):
    Path("raw").mkdir()
    Path("raw/a.csv").write_text("id,text\n" + "".join(f"K{n},same\n" for n in range(700)))
    rule = "{ match: { text: text }, many: all, copies: { id: id } }"
    declare(project, "raw/a.csv", "cp raw/a.csv out/a.csv", "out/a.csv", rule)
    project.run()
    tags = [file.read_bytes()[:4] for file in Path(".menba/blobs").glob("??/*")]
    assert b"mGRP" in tags
    assert len(sources("out/a.csv", key="K3", limit=0)) == 700
    project.release("r")
    assert len(sources("out/a.csv", key="K3", limit=0, bundle="dist")) == 700


def test_the_ledger_grows_with_the_change_and_erase_reaches_into_packs(project):
    table("raw/a.csv", 1500, words=300)
    project.edit("raw/a.csv", "K700,", "K700,the private words of one person ")
    declare(project, "raw/a.csv", "cp raw/a.csv out/a.csv", "out/a.csv")
    project.release("r")
    source, first = size_of("raw"), size_of(".menba/blobs")
    assert first < source
    assert size_of(".menba/cache") == 0
    project.edit("raw/a.csv", "K900,", "K900,edited ")
    project.run()
    project.command("publish", "r@2", "--out", "dist2", "--approve")
    assert size_of(".menba/blobs") - first < source / 10

    def in_packs():
        packs = [pack.read_bytes()[8:] for pack in Path(".menba/blobs/packs").iterdir()]
        readers = (
            zstandard.ZstdDecompressor().stream_reader(it, read_across_frames=True) for it in packs
        )
        return any(b"private words" in reader.readall() for reader in readers)

    assert in_packs()
    project.command("withdraw", "raw/a.csv", "--key=K700", "--reason=asked")
    project.run()
    project.command("erase", "--yes")
    assert not in_packs()
    project.command("gc")
    project.command("backup", "../backup")
    shutil.rmtree(".menba")
    project.command("restore", "../backup")
    project.command("fsck")
    assert size_of(".menba/blobs") < source
    assert sources("out/a.csv", key="K900") == [("raw/a.csv", 901)]


def test_dask_workers_give_a_local_run_s_release_though_one_is_killed(project, monkeypatch):
    for number in range(8):
        table(f"raw/{number}.csv", 50, words=200, first=50 * number)
    declare(project, "raw/*.csv", "sleep 0.5; cp {shard} out/{name}", "out/*.csv")
    project.edit("menba.yaml", 'inputs: ["raw/*.csv"]', "foreach: raw/*.csv")
    project.edit("menba.yaml", '"out/*.csv": {', '"out/{name}": {')

    def released():
        project.command("publish", "r@1", "--approve", "--out", "dist")
        assert menba.verify("dist")
        data = {it.name: it.read_bytes() for it in Path("dist/data").rglob("*.csv")}
        traced = [sources("out/*.csv", row=row, bundle="dist") for row in (1, 177, 400)]
        for folder in ("dist", "out", ".menba"):
            shutil.rmtree(folder)
        return data, traced

    project.run()
    local = released()
    assert len(local[0]) == 8
    with services.team() as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        project.command("migrate")
        options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with LocalCluster(**options) as cluster, Client(cluster) as client:
            start = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address]
            start += ["--no-nanny", "--nthreads=1", "--host=127.0.0.1", "--no-dashboard"]
            workers = [subprocess.Popen(start, start_new_session=True) for _ in range(2)]
            try:
                client.wait_for_workers(2, timeout=120)

                def kill_one_at_work():
                    children = Path(f"/proc/{workers[0].pid}/task")
                    services.wait_for(lambda: any(map(Path.read_text, children.glob("*/children"))))
                    os.killpg(workers[0].pid, signal.SIGKILL)

                with ThreadPoolExecutor() as aside:
                    killing = aside.submit(kill_one_at_work)
                    run = menba.dask.run(client)
                    killing.result()
                assert run.json["steps"][0]["shards"] == {"ran": 0, "reused": 8, "failed": []}
                assert released() == local

                project.edit("menba.yaml", "sleep 0.5", "test {name} != 3.csv")
                with pytest.raises(menba.Error, match="on `raw/3.csv`: exited with status 1"):
                    menba.dask.run(client)
            finally:
                for worker in workers:
                    worker.kill()
                    worker.wait()
