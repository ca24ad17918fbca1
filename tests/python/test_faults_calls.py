"""A command fails, or is killed, at each of its calls that change the disk.

By default this takes a seeded sample of the calls. `MENBA_FAULTS=all` fails every one, and
kills at more of them.
"""

import functools
import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from erasures import kept
from faults import DROPPED, EXHAUSTIVE, NEW_OUTPUT, OLD_OUTPUT, PUBLISH, Site, try_each
from projects import REPOSITORY

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the injector needs seccomp")

KILLS_OF_EACH_COMMAND = 40
SAMPLED_OF_EACH_KIND = 2
LEDGER = ".menba/ledger.sqlite"


class Scenario:
    arguments = ()
    # Whether the ledger is there before the command starts.
    has_ledger = True

    def prepare(self, site):
        pass

    def assert_sound(self, site):
        """What holds wherever the command stopped."""

    def assert_failure_left_nothing(self, site):
        """What holds once the command has reported an error."""

    def assert_finished(self, site):
        raise NotImplementedError


def traced_rows(site, *scope):
    (record,) = site.menba("trace", "out/wells.csv", "--key", "W2", *scope)["records"]
    return [source["row"] for source in record["sources"]]


class FirstRun(Scenario):
    """It also makes the key and the ledger."""

    arguments = ("run",)
    has_ledger = False

    def assert_sound(self, site):
        for path in {"out/wells.csv", "out/copies/wells.txt"} & site.paths():
            assert site.read(path) == OLD_OUTPUT

    def assert_finished(self, site):
        assert site.read("out/wells.csv") == site.read("out/copies/wells.txt") == OLD_OUTPUT
        assert site.read(".menba/.gitignore") == "*\n"
        assert traced_rows(site) == [2]


class LaterRun(Scenario):
    """It replaces one output, and another that the user has edited."""

    arguments = ("run",)
    edit = "an edit that exists nowhere else\n"

    def prepare(self, site):
        site.menba("run")
        site.write("raw/wells.csv", NEW_OUTPUT.replace("W2", DROPPED + "W2"))
        site.write("out/copies/wells.txt", self.edit)

    def assert_sound(self, site):
        assert site.read("out/wells.csv") in (OLD_OUTPUT, NEW_OUTPUT)
        assert site.read("out/copies/wells.txt") in (self.edit, NEW_OUTPUT)
        assert self.edit in [path.read_text() for path in site.root.rglob("wells.txt")]
        assert traced_rows(site) in ([2], [3])

    def assert_finished(self, site):
        assert site.read("out/wells.csv") == site.read("out/copies/wells.txt") == NEW_OUTPUT
        assert self.edit in [path.read_text() for path in site.root.rglob("wells.txt")]
        assert traced_rows(site) == [3]


class Publish(Scenario):
    arguments = PUBLISH

    def prepare(self, site):
        site.menba("run")

    def assert_sound(self, site):
        if "dist" in site.paths():
            self.assert_finished(site)

    def assert_finished(self, site):
        site.assert_whole_release(OLD_OUTPUT)
        assert len(site.menba("log")["releases"]) == 1


class CurateApply(Scenario):
    proposal = """\
reason: The survey renamed them
actions:
  - set: { file: out/wells.csv, key: W1, field: name, value: North }
  - set: { file: out/wells.csv, key: W2, field: name, value: South }
evidence:
  - { file: raw/wells.csv, key: W1 }
"""

    def prepare(self, site):
        site.menba("run")
        site.write("proposal.yaml", self.proposal)
        proposal = site.menba("curate", "propose", "proposal.yaml")["id"]
        site.menba("curate", "review", proposal, "--approve")
        site.menba("curate", "decide", proposal)
        self.arguments = ("curate", "apply", proposal)

    def corrections(self, site):
        state = str(site.menba("curate", "state"))
        return [name in state for name in ("North", "South")]

    def assert_sound(self, site):
        assert self.corrections(site) in ([False, False], [True, True])

    def assert_finished(self, site):
        assert self.corrections(site) == [True, True]


class Withdraw(Scenario):
    arguments = ("withdraw", "raw/wells.csv", "--keys", "keys", "--reason", "asked")

    def prepare(self, site):
        site.menba("run")
        site.menba("withdraw", "raw/wells.csv", "--key", "W3", "--reason", "earlier")
        site.write("keys", "W1\nW2\n")

    def output(self, site):
        """It also shows that a clone would get the same from the lock that `run` leaves."""
        site.menba("run")
        with site.copy() as clone:
            shutil.rmtree(clone.root / ".menba")
            clone.menba("run")
            assert clone.read("out/wells.csv") == site.read("out/wells.csv")
        return site.read("out/wells.csv")

    def assert_failure_left_nothing(self, site):
        assert len(site.menba("log")["withdrawals"]) == 1

    def assert_sound(self, site):
        assert self.output(site) in (OLD_OUTPUT, "code,name,state\n")

    def assert_finished(self, site):
        assert self.output(site) == "code,name,state\n"


class Gc(Scenario):
    arguments = ("gc", "--old-sources")

    def prepare(self, site):
        for source in (OLD_OUTPUT, NEW_OUTPUT, OLD_OUTPUT.replace("W1,Upper,wet\n", "")):
            site.write("raw/wells.csv", source + DROPPED)
            site.menba("run")
            if source == OLD_OUTPUT:
                site.menba(*PUBLISH)
        assert site.menba(*self.arguments, "--dry-run")["removed"] > 0

    def assert_sound(self, site):
        assert traced_rows(site, "--release", "wells@1") == [2]

    def assert_finished(self, site):
        assert site.menba(*self.arguments, "--dry-run")["removed"] == 0
        assert traced_rows(site) == [1]


class Migrate(Scenario):
    arguments = ("migrate", "--from", "../earlier")
    has_ledger = False

    def prepare(self, site):
        site.menba("run")
        site.menba(*PUBLISH)
        self.history = site.menba("log")
        shutil.move(site.root / ".menba", site.folder / "earlier")

    def assert_sound(self, site):
        if LEDGER in site.paths():
            assert site.menba("log") == self.history

    def assert_finished(self, site):
        assert site.menba("log") == self.history
        assert traced_rows(site, "--release", "wells@1") == [2]


class Upgrade(Scenario):
    arguments = ("migrate",)

    def prepare(self, site):
        stored = REPOSITORY / "tests/fixtures/v1-unfinished"
        shutil.copytree(stored / "project", site.root, dirs_exist_ok=True)
        subprocess.run(["tar", "-xzf", stored / "ledger.tar.gz"], cwd=site.root, check=True)
        self.history = site.menba("log")

    def assert_sound(self, site):
        assert site.menba("log") == self.history

    def assert_finished(self, site):
        self.assert_sound(site)
        assert "upgraded_from" not in site.menba("migrate")


class Erase(Scenario):
    """It rewrites rows and data, and removes a hand edit that a run set aside."""

    arguments = ("erase", "--yes")

    def prepare(self, site):
        site.write("raw/wells.csv", OLD_OUTPUT.replace("Upper", "Upper Karabulut") + DROPPED)
        site.menba("run")
        site.menba(*PUBLISH)
        site.write("out/wells.csv", site.read("out/wells.csv") + "an edit\n")
        site.menba("withdraw", "raw/wells.csv", "--key", "W1", "--reason", "Upper Karabulut asked")
        site.menba("run")
        assert kept(site, ["Upper Karabulut"])

    def assert_sound(self, site):
        assert traced_rows(site, "--release", "wells@1") == traced_rows(site) == [2]

    def assert_finished(self, site):
        self.assert_sound(site)
        assert kept(site, ["Upper Karabulut", "W1,Upper", '"W1"']) == {}
        assert len(site.menba("log")["erasures"]) == 1


SCENARIOS = [FirstRun, LaterRun, Publish, CurateApply, Withdraw, Gc, Migrate, Upgrade, Erase]


def outside_ledger(paths):
    return {path for path in paths if not path.startswith(".menba/")}


def drafts(site):
    marks = (".menba/.tmp", ".menba/tmp/", ".menba/blobs/drafts/")
    return {path for path in site.paths() if path.startswith(marks)}


class Trials:
    def __init__(self, scenario, injector, folder):
        self.scenario, self.injector = scenario, injector
        self.template = Site.lay_out(folder / "template")
        scenario.prepare(self.template)
        with self.template.copy() as site:
            done, self.calls = self.inject(site, "eio", sys.maxsize)
            assert done.returncode == 0, done.stderr
            scenario.assert_finished(site)
            self.paths = outside_ledger(site.paths())

    def inject(self, site, fault, number):
        log = site.folder / "calls"
        under = (self.injector, site.folder, log, fault, number)
        return site.attempt(*self.scenario.arguments, under=under), log.read_text().splitlines()

    def sample(self, fault):
        """Renames and syncs are few, so a plain sample would miss them."""
        chance = random.Random(f"{type(self.scenario).__name__} {fault}")
        kinds = {}
        for number, call in enumerate(self.calls, 1):
            kinds.setdefault(call.split()[0], []).append(number)
        return [
            number
            for numbers in kinds.values()
            for number in chance.sample(numbers, min(len(numbers), SAMPLED_OF_EACH_KIND))
        ]

    def strike(self, fault, number):
        """Says whether the command made that many calls."""
        with self.template.copy() as site:
            done, calls = self.inject(site, fault, number)
            try:
                self.assert_recovers(site, fault, done)
            except (AssertionError, OSError) as failure:
                raise AssertionError(calls[number - 1 : number], done.stderr) from failure
            return len(calls) >= number

    def assert_recovers(self, site, fault, done):
        ended_by = {"kill": signal.SIGKILL, "interrupt": signal.SIGINT}.get(fault)
        if done.returncode == 0:
            self.scenario.assert_finished(site)
        elif ended_by:
            assert done.returncode == 128 + ended_by
        else:
            # A disk that fails is never reported as damage.
            assert done.returncode in (1, 2)
            assert "error: " in done.stderr or "failed" in done.stdout
            self.scenario.assert_failure_left_nothing(site)
        if self.scenario.has_ledger or LEDGER in site.paths():
            assert site.menba("fsck")["intact"]
        self.scenario.assert_sound(site)
        site.menba(*self.scenario.arguments)
        self.scenario.assert_finished(site)
        assert outside_ledger(site.paths()) == self.paths
        if drafts(site):
            site.menba("gc")
            assert drafts(site) == set()
        assert site.menba("fsck")["intact"]

    def strike_each(self, fault, numbers):
        return sum(try_each(lambda number: self.strike(fault, number), numbers))

    def strike_in_turn(self, fault):
        if not EXHAUSTIVE:
            return self.strike_each(fault, self.sample(fault))
        if fault == "kill":
            calls = range(1, len(self.calls) + 1)
            moments = random.Random(fault).sample(calls, min(len(calls), KILLS_OF_EACH_COMMAND))
            return self.strike_each(fault, moments)
        struck = self.strike_each(fault, range(1, len(self.calls) + 1))
        # The count varies a little, with the folders that new blobs need.
        further = itertools.count(len(self.calls) + 1)
        return struck + len(list(itertools.takewhile(lambda it: self.strike(fault, it), further)))


@pytest.fixture(scope="module")
def trials_of(tmp_path_factory):
    injector = tmp_path_factory.mktemp("injector") / "inject"
    source = Path(__file__).with_name("inject.c")
    flags = ["-O1", "-Wall", "-Wextra", "-Werror", "-pthread"]
    subprocess.run(["cc", *flags, "-o", injector, source], check=True)
    return functools.cache(lambda kind: Trials(kind(), injector, tmp_path_factory.mktemp("faults")))


@pytest.mark.parametrize("fault", ["eio", "full", "kill"])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_fault_loses_nothing(trials_of, scenario, fault):
    struck = trials_of(scenario).strike_in_turn(fault)
    print(f"{scenario.__name__}: {struck} calls met `{fault}`")
    assert struck > 0


@pytest.mark.parametrize("scenario", [Publish, CurateApply, Withdraw, Gc, Migrate, Upgrade, Erase])
def test_ctrl_c_loses_nothing(trials_of, scenario):
    struck = trials_of(scenario).strike_in_turn("interrupt")
    print(f"{scenario.__name__}: {struck} interrupts")
    assert struck > 0


def test_what_a_killed_run_leaves_in_a_folder_is_not_captured(trials_of):
    trials = trials_of(LaterRun)
    placed = trials.calls.index("rename /project/out/copies/wells.txt") + 1
    with trials.template.copy() as site:
        trials.inject(site, "kill", placed)
        assert any("staging" in path for path in site.paths())
        source = "sources: { left: { files: { out: { format: files } } } }"
        site.write("menba.yaml", f"menba: 1\nproject: faults\n{source}\n")
        site.menba("run")
        assert site.menba("why", "out", "--row", "1")["records"][0]["key"] == ["copies/wells.txt"]


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_a_closed_pipe_changes_no_outcome(tmp_path, stream, flags):
    site = Site.lay_out(tmp_path)
    record = ("out/wells.csv", "--key", "W1")
    reader, writer = os.pipe()
    os.close(reader)
    commands = [
        (0, "run"),
        (0, "status"),
        (0, "check", "wells"),
        (0, *PUBLISH),
        (0, "verify", "dist"),
        (0, "trace", *record),
        (0, "why", "raw/wells.csv", "--row", "3"),
        (0, "impact", "survey"),
        (0, "summary", "--release", "wells@1"),
        (0, "curate", "state"),
        (0, "log"),
        (0, "gc"),
        (0, "fsck"),
        (0, "key"),
        (0, "schema"),
        (0, "completions", "bash"),
        (0, "--help"),
        (1, "publish", "wells@2", "--out", "other"),
        (2, "check", "absent"),
    ]
    with open(writer, "w") as closed:
        outcomes = [
            (site.attempt(*flags, *arguments, **{stream: closed}).returncode, *arguments)
            for _, *arguments in commands
        ]
    assert outcomes == commands
    site.assert_whole_release(OLD_OUTPUT)
