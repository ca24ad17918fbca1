"""A PostgreSQL server and an S3 server on loopback, for a team ledger."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

from projects import REPOSITORY

NOBODY = 65534


def program(name):
    folders = [REPOSITORY / "target/services/bin", *Path("/usr/lib/postgresql").glob("*/bin")]
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    assert found, f"{name} is not installed: run scripts/install-services"
    return os.path.realpath(found)


def free_ports(count):
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


def wait_for(is_ready, seconds=120):
    deadline = time.monotonic() + seconds
    while not is_ready():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)


@contextlib.contextmanager
def postgres():
    user, (port,) = NOBODY if os.getuid() == 0 else None, free_ports(1)
    with tempfile.TemporaryDirectory() as folder:

        def call(name, *arguments):
            command = [program(name), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        if user is not None:
            os.chown(folder, user, user)
        call("initdb", "-U", "owner", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        call("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "start")
        try:
            yield {"MENBA_LEDGER": f"postgresql://owner@127.0.0.1:{port}/postgres"}
        finally:
            call("pg_ctl", "-m", "immediate", "stop")


@contextlib.contextmanager
def s3():
    ports = free_ports(8)
    command = "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -s3"
    command += " -master.electionTimeout=200ms -master.volumeSizeLimitMB=256 -volume.max=16"
    command += " -volume.minFreeSpace=0 -s3.port.iceberg=0 -s3.config=s3.json"
    command += " -filer.localSocket=filer.sock -s3.localSocket=s3.sock"
    for at, part in enumerate(["s3", "master", "volume", "filer"]):
        command += f" -{part}.port={ports[2 * at]} -{part}.port.grpc={ports[2 * at + 1]}"
    endpoint = f"http://127.0.0.1:{ports[0]}"
    keys = [{"accessKey": "tests", "secretKey": "tests"}]
    identities = [
        {"name": "tests", "credentials": keys, "actions": ["Admin"]},
        {"name": "anonymous", "actions": ["Admin", "Write"]},
    ]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def put(path, body):
        with contextlib.suppress(urllib.error.URLError, ConnectionError):
            return direct.open(urllib.request.Request(endpoint + path, body, method="PUT"))

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "s3.json").write_text(json.dumps({"identities": identities}))
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        server = subprocess.Popen([program("weed"), *command.split()], cwd=folder, **quiet)
        try:
            wait_for(lambda: (put("/blobs", None), put("/blobs/ready", b"ready"))[1])
            yield {
                "MENBA_BLOBS": "s3://blobs/team",
                "AWS_ENDPOINT_URL": endpoint,
                "AWS_EC2_METADATA_DISABLED": "true",
                "AWS_ACCESS_KEY_ID": "tests",
                "AWS_SECRET_ACCESS_KEY": "tests",
            }
        finally:
            server.kill()
            server.wait()


@contextlib.contextmanager
def team():
    """The variables of an empty team ledger."""
    with postgres() as ledger, s3() as blobs:
        yield ledger | blobs
