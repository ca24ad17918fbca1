"""`by: experiment` finds each record's sources by reruns, and cites nothing that it cannot show."""

from collections import defaultdict

import pyarrow.parquet
import pytest
from claims import ORDERS, OUT, REST, SHOPS, blocker, change, lay_out, passes, table
from projects import sources

import menba

EXPERIMENT = {"by": "experiment"}
HIDDEN = 'o["id"][::-1]'


def numbered(keep=lambda order: True):
    return [row for row, order in enumerate(table(ORDERS), 1) if keep(order)]


def paid():
    return numbered(lambda order: order["state"] != "void")


def first_of_each_note():
    firsts = {}
    for row, order in enumerate(table(ORDERS), 1):
        firsts.setdefault(order["note"], row)
    return list(firsts.values())


def by_hidden_id():
    rows = {order["id"][::-1]: row for row, order in enumerate(table(ORDERS), 1)}
    return [rows[record["x"]] for record in table(OUT)]


def cited(project):
    """The orders that each output record cites."""
    project.command("export", "parquet", "--audit", "--out", "pairs.parquet")

    found = defaultdict(list)
    for pair in pyarrow.parquet.read_table("pairs.parquet").to_pylist():
        if (pair["output_file"], pair["source_file"]) == (OUT, ORDERS):
            found[pair["output_row"]].append(pair["source_row"])
    return [found[row] for row in range(1, len(table(OUT)) + 1)]


# A script, and the order that each of its records comes from.
JOBS = {
    "filter": (f'write("x", [({HIDDEN},) for o in paid])', paid),
    "counter": (f'write("x", [(f"{{n}} " + {HIDDEN},) for n, o in enumerate(paid)])', paid),
    "line number": (
        f'write("n x", [(n, {HIDDEN}) for n, o in enumerate(orders) if o in paid])',
        paid,
    ),
    "explode": (
        f'write("x part", [({HIDDEN}, part) for o in paid for part in "ab"])',
        lambda: [row for row in paid() for _ in "ab"],
    ),
    "shuffle": (
        f'random.Random(1).shuffle(paid)\nwrite("x", [({HIDDEN},) for o in paid])',
        by_hidden_id,
    ),
    "equal records": ('write("x", [(o["note"].upper(),) for o in paid])', paid),
    "deduplication": (
        'write("x", [(note,) for note in dict.fromkeys(o["note"].upper() for o in orders)])',
        first_of_each_note,
    ),
}


@pytest.mark.parametrize("orders", [6, 90])
@pytest.mark.parametrize("job", JOBS)
def test_each_record_gets_its_true_source(project, job, orders):
    script, truth = JOBS[job]
    lay_out(project, script, {ORDERS: EXPERIMENT}, orders=orders, excluded={ORDERS: REST})
    assert passes(project) == set()
    assert cited(project) == [[row] for row in truth()]


def test_a_join_is_found_one_input_at_a_time_and_follows_a_withdrawal(project):
    script = 'orders = [o for o in orders if o["shop"] in shops]\n'
    script += f'write("x city", [({HIDDEN}, shops[o["shop"]]["city"].upper()) for o in orders])'
    lay_out(project, script, {ORDERS: EXPERIMENT, SHOPS: EXPERIMENT})
    project.release("r")
    assert sources(OUT, row=4, bundle="dist") == [(ORDERS, 4), (SHOPS, 5)]
    (order,) = menba.why(ORDERS, row=4).records
    assert [use.row for use in order.used_by] == [4]
    project.command("withdraw", ORDERS, "--row", "2", "--reason", "asked")
    assert passes(project) == set()
    assert sources(OUT, row=3) == [(ORDERS, 4), (SHOPS, 5)]


def test_a_lookup_that_raises_is_told_to_use_via(project):
    script = f'write("x city", [({HIDDEN}, shops[o["shop"]]["city"].upper()) for o in orders])'
    lay_out(project, script, {ORDERS: EXPERIMENT, SHOPS: EXPERIMENT}, excluded={SHOPS: REST})
    assert "`via`" in blocker(project, "missing_support").cure
    via = {"via": ORDERS, "match": {"shop": "code"}}
    change(lambda _, step: step["outputs"][OUT]["from"].update({SHOPS: via}))
    assert passes(project) == set()
    assert sources(OUT, row=4) == [(ORDERS, 4), (SHOPS, 5)]


def test_a_count_is_given_no_single_source(project):
    script = 'write("shop n", sorted(collections.Counter(o["shop"] for o in orders).items()))'
    lay_out(project, script, {ORDERS: EXPERIMENT}, excluded={ORDERS: REST})
    assert "no single record" in blocker(project, "missing_support").cause


def test_an_execution_takes_logarithmically_many_runs_once(project, tmp_path):
    log = tmp_path / "runs"
    script = f"print(file=open({str(log)!r}, 'a'))\n" + JOBS["filter"][0]
    lay_out(project, script, {ORDERS: EXPERIMENT}, orders=4000, step={"sandbox": "off"})
    with pytest.raises(menba.Error, match="trial: on"):
        menba.run()
    change(lambda _, step: step.update(trial="on"))
    project.run()
    assert len(log.read_text()) == 1 + 17
    change(lambda _, step: step.update(excluded={ORDERS: REST}))
    project.run()
    assert len(log.read_text()) == 1 + 17
    assert cited(project) == [[row] for row in paid()]
