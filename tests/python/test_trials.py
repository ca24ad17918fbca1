"""`check` reruns a step on a sample: a false claim blocks, and a true one never does for good."""

import json
import os
import socket
import sqlite3
import subprocess
from pathlib import Path

import pyarrow.parquet
import pytest
from claims import (
    BY_ID,
    ORDERS,
    OUT,
    REST,
    SHOPS,
    VOID,
    blocker,
    change,
    checked,
    lay_out,
    passes,
    table,
)
from projects import second_verifier

import menba

BY_SHOP = {"match": {"shop": "code"}}
GROUP = {"match": {"shop": "shop"}, "many": "all"}
TOTALS = """
totals = collections.Counter()
for o in {}: totals[o["shop"]] += int(o["amount"])
write("shop total", sorted(totals.items()))"""
COPY = 'write("id amount", [(o["id"], o["amount"]) for o in orders])'
SIZES = [6, 90]

# A script, its rules and its other keys; the set that it lands in, and a word of the cause.
MISTAKES = {
    "wrong join key": (
        'city = lambda o: shops.get(o["depot"], {}).get("city")\n'
        'write("id shop city", [(o["id"], o["shop"], city(o)) for o in orders])',
        {ORDERS: BY_ID, SHOPS: BY_SHOP},
        {"key": "id"},
        ("missing_support", '`city` is "", not "City'),
    ),
    "wrong key of an inner join": (
        'write("id shop", [(o["id"], o["shop"]) for o in orders if o["depot"] in shops])',
        {ORDERS: BY_ID, SHOPS: BY_SHOP},
        {},
        ("missing_support", "comes from somewhere else"),
    ),
    "value from the next row": (
        'write("id amount", [(o["id"], n["amount"]) for o, n in with_next])',
        {ORDERS: BY_ID},
        {"key": "id"},
        ("missing_support", "`amount` is"),
    ),
    "value from the next row, with no key": (
        'write("note amount", [(o["note"], n["amount"]) for o, n in with_next])',
        {ORDERS: {"by": "position"}},
        {},
        ("missing_support", ""),
    ),
    "position after a sort": (
        'write("id amount", [(o["id"], o["amount"]) for o in reversed(orders)])',
        {ORDERS: {"by": "position"}},
        {},
        ("missing_support", "comes from somewhere else"),
    ),
    "false none": (
        'write("id city", [(o["id"], shops.get(o["shop"], {}).get("city")) for o in orders])',
        {ORDERS: BY_ID, SHOPS: "none"},
        {},
        ("missing_support", "with nothing of `raw/shops.csv`"),
    ),
    "false none of a filter": (
        'write("id", [(o["id"],) for o in orders if o["shop"] in shops])',
        {ORDERS: BY_ID, SHOPS: "none"},
        {},
        ("missing_support", "whose rule is `none`"),
    ),
    "sum that cites one row": (
        TOTALS.format("orders"),
        {ORDERS: GROUP | {"many": "first"}},
        {"key": "shop", "excluded": {ORDERS: REST}},
        ("intake_partition_overlaps", "`total` is"),
    ),
    "excluded row inside a total": (
        TOTALS.format("orders"),
        {ORDERS: GROUP},
        {"key": "shop", "excluded": VOID},
        ("intake_partition_overlaps", "an excluded record changes"),
    ),
    "output that ignores its input": (
        'write("n", [(f"x{n * n}",) for n in range(COUNT)])',
        {ORDERS: {"by": "position"}},
        {},
        ("missing_support", "comes from somewhere else"),
    ),
    "random value": (
        'write("id luck", [(o["id"], random.random()) for o in orders])',
        {ORDERS: BY_ID},
        {},
        ("incomplete_runs", "not deterministic"),
    ),
    "random value in context": (
        'write("id luck", [(o["id"], random.random()) for o in orders])',
        {ORDERS: BY_ID},
        {"context": ["luck"]},
        ("incomplete_runs", "not deterministic"),
    ),
}


@pytest.mark.parametrize("orders", SIZES)
@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_false_claim_blocks(project, mistake, orders):
    script, rules, keys, (name, words) = MISTAKES[mistake]
    lay_out(project, script.replace("COUNT", str(orders)), rules, orders=orders, **keys)
    assert words in blocker(project, name).cause


def test_a_copied_number_that_equals_a_position_is_no_counter(project):
    script = 'write("id note amount", [(o["id"], o["note"], paid[0]["id"]) for o in paid])'
    lay_out(project, script, {ORDERS: BY_ID}, orders=6, excluded=VOID)
    rows = [f"k{n * n},s0,s0,1,{'void' if n in (3, 5) else 'paid'},Note {n}" for n in range(1, 7)]
    project.write(ORDERS, "\n".join(["id,shop,depot,amount,state,note", *rows]))
    assert "`context: [amount]`" in blocker(project, "missing_support").cure


def test_a_false_exclusion_names_an_excluded_record_of_that_total(project):
    lay_out(project, TOTALS.format("orders"), {ORDERS: GROUP}, key="shop", excluded=VOID)
    item = blocker(project, "intake_partition_overlaps")
    order = table(ORDERS)[item.row - 1]
    row = [total["shop"] for total in table(OUT)].index(order["shop"]) + 1
    assert (item.file, order["state"]) == (ORDERS, "void")
    assert f"row {row} of `{OUT}`" in item.cause
    assert f'not "{table(OUT)[row - 1]["total"]}"' in item.cause


def test_a_false_report_blocks_although_it_copies_a_constant(project):
    script = """
write("state amount", [("paid", o["amount"]) for o in paid])
rows = [n for n, o in enumerate(orders, 1) if o in paid]
with open(os.environ["MENBA_LINEAGE"] + "/r.jsonl", "w") as report:
    for row, cited in enumerate(reversed(rows), 1):
        line = {"output": "out/a.csv", "row": row}
        line["from"] = [{"input": "raw/orders.csv", "row": cited}]
        print(json.dumps(line), file=report)"""
    rule = {"by": "reported", "copies": {"state": "state"}}
    lay_out(project, script, {ORDERS: rule}, excluded=VOID)
    assert "somewhere else" in blocker(project, "missing_support").cause
    project.edit("job.py", "reversed(rows)", "rows")
    assert passes(project) == set()


TRUTHS = {
    "counter": (
        'write("n id", [(f"doc-{n:05}", o["id"]) for n, o in enumerate(paid)])',
        {ORDERS: BY_ID},
        {"key": "n", "excluded": VOID},
    ),
    "line number": (
        'write("line id", [(n, o["id"]) for n, o in enumerate(orders, 2) if o in paid])',
        {ORDERS: BY_ID},
        {"excluded": VOID},
    ),
    "first of each": (
        'firsts = {o["shop"]: o for o in reversed(orders)}.values()\n'
        'write("id shop", [(o["id"], o["shop"]) for o in firsts])',
        {ORDERS: BY_ID},
        {"excluded": {ORDERS: [{"reason": "duplicate", "same": ["shop"]}]}},
    ),
    "lookup that raises": (
        'write("id shop city", [(o["id"], o["shop"], shops[o["shop"]]["city"]) for o in orders])',
        {ORDERS: BY_ID, SHOPS: BY_SHOP},
        {},
    ),
    "total": (TOTALS.format("paid"), {ORDERS: GROUP}, {"excluded": VOID}),
    "true none of a file that may not be empty": (
        "assert shops\n" + COPY,
        {ORDERS: BY_ID, SHOPS: "none"},
        {},
    ),
    "seeded shuffle": (
        "random.Random(1).shuffle(orders)\n" + COPY,
        {ORDERS: BY_ID},
        {},
    ),
}


@pytest.mark.parametrize("orders", SIZES)
@pytest.mark.parametrize("truth", TRUTHS)
def test_a_true_claim_is_confirmed(project, truth, orders):
    script, rules, keys = TRUTHS[truth]
    lay_out(project, script, rules, orders=orders, **keys)
    assert passes(project) == set()


CONTEXTS = {
    "rank": '1 + sum(int(p["amount"]) > int(o["amount"]) for p in paid)',
    "split": 'seeded.choice(["train", "dev", "test"])',
    "z": '(int(o["amount"]) - statistics.mean(amounts)) / statistics.stdev(amounts)',
}


@pytest.mark.parametrize("orders", SIZES)
@pytest.mark.parametrize("field", CONTEXTS)
def test_a_field_that_rests_on_all_records_is_told_the_line_to_add(project, field, orders):
    script = 'seeded, amounts = random.Random(3), [int(o["amount"]) for o in orders]\n'
    script += f'write("id {field}", [(o["id"], {CONTEXTS[field]}) for o in paid])'
    lay_out(project, script, {ORDERS: BY_ID}, orders=orders, excluded=VOID)
    blocked = [item for found in checked(project).blocking.values() for item in found.items]
    assert f"`context: [{field}]`" in blocked[0].cure
    change(lambda _, step: step["outputs"][OUT].update(context=[field]))
    assert passes(project) == set()


def test_a_seeded_split_into_two_files_is_confirmed(project):
    script = """
random.Random(1).shuffle(orders)
write("id", [(o["id"],) for o in orders[::2]])
write("id", [(o["id"],) for o in orders[1::2]], "out/b.csv")"""
    lay_out(project, script, {ORDERS: BY_ID})
    change(lambda _, step: step["outputs"].update({"out/b.csv": {"from": {ORDERS: BY_ID}}}))
    assert passes(project) == set()


def test_types_that_pandas_infers_from_a_sample_contradict_nothing(project):
    script = """
import pandas as pd
orders = pd.read_csv("raw/orders.csv")
orders.loc[orders.id == FIRST, "amount"] = None
pd.get_dummies(orders[["id", "amount", "shop"]], columns=["shop"]).to_csv("out/a.csv")"""
    lay_out(project, script, {ORDERS: BY_ID}, step={"run": "python3 job.py"})
    project.edit("job.py", "FIRST", repr(table(ORDERS)[0]["id"]))
    assert passes(project) == set()


@pytest.mark.parametrize(
    ("script", "step", "why"),
    [
        ("assert len(orders) == 90\n" + COPY, {}, "step_failed"),
        ("orders *= len(orders) == 90\n" + COPY, {}, "records_absent"),
        ("time.sleep(9 * (len(orders) < 90))\n" + COPY, {"limits": {"time": "3s"}}, "timed_out"),
        (COPY, {"trial": "off"}, "trial_off"),
        (COPY, {"deterministic": False}, "nondeterministic"),
    ],
)
def test_what_cannot_be_tried_is_labelled_with_the_step_and_the_reason(project, script, step, why):
    lay_out(project, script, {ORDERS: BY_ID | {"copies": {"amount": "amount"}}}, step=step)
    assert "untested_lineage" in passes(project)
    (lineage,) = menba.check("r").lineage
    assert (lineage.step, lineage.assurance, lineage.trial.why) == ("make", "checked", why)


def test_a_reason_that_no_rule_tests_is_labelled(project):
    script = 'write("id", [(o["id"],) for o in paid])'
    lay_out(project, script, {ORDERS: BY_ID}, excluded={ORDERS: [{"reason": "unsafe", "rest": 20}]})
    assert passes(project) == {"unchecked_exclusions"}
    assert "no rule tests unsafe" in project.command("check", "r").stdout
    change(lambda _, step: step.update(excluded={ORDERS: REST}))
    assert passes(project) == set()


def test_an_order_that_varies_is_labelled_and_does_not_block(project):
    lay_out(project, "random.shuffle(orders)\n" + COPY, {ORDERS: BY_ID})
    assert passes(project) == {"nondeterministic_run"}


def test_other_bytes_under_force_block_until_the_step_says_so(project):
    lay_out(project, 'write("now", [(time.time_ns(),)])', {ORDERS: "whole"})
    assert passes(project) == {"whole_file_lineage"}
    assert "not deterministic" in project.command("run", "--force").stderr
    assert "deterministic: false" in blocker(project, "incomplete_runs").cure
    change(lambda _, step: step.update(deterministic=False))
    project.run()
    assert "not deterministic" not in project.command("run", "--force").stderr
    assert passes(project) == {"whole_file_lineage", "nondeterministic_run"}


def test_a_private_value_is_in_no_message_and_no_verdict(project):
    script, rules, keys, _ = MISTAKES["value from the next row"]
    lay_out(project, script, rules, **keys)
    change(lambda all, _: all["sources"]["till"]["files"][ORDERS].update(private=["note"]))
    cause = checked(project).blocking["missing_support"].items[0].cause
    assert cause.endswith("`amount` came out otherwise")
    (verdict,) = sqlite3.connect(".menba/ledger.sqlite").execute("SELECT * FROM trial_verdict")
    assert '"changes":[]' in Path(".menba/blobs", verdict[1][:2], verdict[1][2:]).read_text()


def counting(project, tmp_path, **step):
    """A step with no sandbox, which notes each time that it runs. Gives a function that counts."""
    log = tmp_path / "runs"
    script = f"print(file=open({str(log)!r}, 'a'))\n" + COPY
    lay_out(project, script, {ORDERS: BY_ID}, step={"sandbox": "off", **step})
    change(lambda all, _: all["releases"]["r"].update(limitations=["unconfined_run"]))
    return lambda: len(log.read_text())


def test_a_step_with_no_sandbox_is_not_rerun_unasked(project, tmp_path):
    runs = counting(project, tmp_path)
    assert passes(project) == {"unconfined_run", "untested_lineage"}
    assert runs() == 1


def test_a_verdict_stands_through_gc_reuse_and_publication(project, tmp_path):
    runs = counting(project, tmp_path, trial="on")
    project.run()
    history, output = project.command("--json", "log").stdout, os.stat(OUT)
    candidate = menba.check("r").candidate
    assert (runs(), os.stat(OUT).st_mtime_ns) == (3, output.st_mtime_ns)
    assert os.listdir(".menba/tmp") == []
    assert history.count('"make"') == project.command("--json", "log").stdout.count('"make"')
    project.command("approve", "r@1", "--candidate", candidate)
    project.command("gc")
    assert menba.check("r").candidate == candidate
    project.command("publish", "r@1", "--out", "dist")
    project.write("menba.yaml", Path("menba.yaml").read_text().replace('"make"', '"renamed"'))
    assert project.run().steps[0].status == "reused"
    assert passes(project) == {"unconfined_run"}
    assert runs() == 3


@pytest.mark.parametrize(("trial", "refused"), [("confined", True), ("on", False)])
def test_a_rerun_opens_no_socket_file_unless_asked(project, trial, refused):
    script = f"import socket\nsocket.socket({int(socket.AF_UNIX)})\n" + COPY
    lay_out(project, script, {ORDERS: BY_ID}, step={"trial": trial})
    assert passes(project) == ({"untested_lineage"} if refused else set())


def test_the_basis_and_the_context_show_wherever_lineage_does(project):
    script = f'write("id rank", [(o["id"], {CONTEXTS["rank"]}) for o in paid])'
    lay_out(project, script, {ORDERS: BY_ID}, excluded=VOID, key="id", context=["rank"])
    project.run()
    assert "checked against the bytes" in project.command("trace", OUT, "--row", "1").stdout
    project.release("r")
    words = "confirmed by a trial on 26 records"
    for scope in [], ["--release", "r@1"], ["--bundle", "dist"]:
        trace = project.command("trace", OUT, "--row", "1", *scope).stdout
        assert words in trace
        assert f"rank also depends on all of {ORDERS}" in trace
    assert words in project.command("verify", "dist").stdout
    assert words in project.command("check", "r").stdout
    assert second_verifier("dist", "maintainer.pub").returncode == 0
    project.command("report", "r@1", "--out", "card.html")
    assert words in Path("card.html").read_text()

    (record,) = menba.trace(OUT, row=1).records
    assert (record.from_[0].assurance, record.from_[0].trial.records) == ("confirmed", 26)
    assert [(it.fields, it.file) for it in record.context] == [(("rank",), ORDERS)]
    (void,) = menba.why(ORDERS, row=3).records
    assert [(it.fields, it.file) for it in void.context] == [(("rank",), OUT)]
    impact = json.loads(project.command("--json", "impact", ORDERS, "--row", "3").stdout)
    assert (impact["outputs"], impact["releases"]) == ([], ["r@1"])
    assert impact["context"][0]["fields"] == ["rank"]

    project.command("export", "parquet", "--release", "r@1", "--out", "pairs.parquet")
    pairs = pyarrow.parquet.read_table("pairs.parquet").to_pylist()
    assert (pairs[0]["assurance"], pairs[0]["context"]) == ("confirmed", ["rank"])

    # The best order goes, and every other rank changes for that reason.
    best = next(row["id"] for row in table(OUT) if row["rank"] == "1")
    project.command("withdraw", ORDERS, "--key", best, "--reason", "asked")
    project.edit(ORDERS, ",void,", ",void,x")
    project.run()
    project.command("publish", "r@2", "--out", "second", "--approve")
    diff = subprocess.run(["menba", "--json", "diff", "r@1", "r@2"], capture_output=True, text=True)
    assert diff.stdout.count('"withdrawal"') > 10
