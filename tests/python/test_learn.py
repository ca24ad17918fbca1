"""`menba learn` on real scripts, from a pipeline with no rule to a verified release."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from projects import REPOSITORY, blockers, sources
from shared_data import shared

import menba

SHOP = """
    menba: 1
    project: shop
    sources:
      till:
        license: CC0-1.0
        evidence: bundled
        files:
          raw/customers.csv: {}  # from the CRM
          raw/orders-*.csv: {}
          raw/payments.csv: {}
    steps:
      spend:
        run: python3 spend.py
        code: [spend.py]
        inputs: [raw/customers.csv, raw/orders-*.csv, raw/payments.csv]
        outputs:
          work/spend.csv: {}
          work/names.csv: {}
      # Only for the newsletter.
      top:
        run: awk -F, 'NR == 1 || $2 >= 40' work/spend.csv > out/top.csv
        inputs: [work/spend.csv]
        outputs: { out/top.csv: {} }
    releases:
      top: { license: CC0-1.0, outputs: [out/top.csv] }
"""

SPEND = """
    import csv, glob
    read = lambda paths: [r for p in sorted(glob.glob(paths)) for r in csv.DictReader(open(p))]
    buyer = {order["id"]: order["customer_id"] for order in read("raw/orders-*.csv")}
    spend = {customer["id"]: 0 for customer in read("raw/customers.csv")}
    for payment in read("raw/payments.csv"):
        if payment["state"] != "refunded" and buyer.get(payment["order_id"]) in spend:
            spend[buyer[payment["order_id"]]] += int(payment["cents"]) / 100
    with open("work/spend.csv", "w") as out:
        lines = [f"{id},{sum:.2f}" for id, sum in spend.items()]
        print("customer_id,spend", *lines, sep="\\n", file=out)
    with open("work/names.csv", "w") as out:
        names = [it["name"].upper() for it in read("raw/customers.csv")]
        print("name", *names, sep="\\n", file=out)
"""


def table(project, path, header, rows):
    project.write(path, "\n".join([header, *rows]) + "\n")


@pytest.fixture
def shop(project):
    project.write("menba.yaml", SHOP)
    project.write("spend.py", SPEND)
    table(project, "raw/customers.csv", "id,name", (f"{n},name{n}x" for n in range(1, 21)))
    for shard, ids in enumerate([range(1, 21), range(21, 41)]):
        orders = (f"{n},{n * 7 % 17 + 1}" for n in ids)
        table(project, f"raw/orders-{shard}.csv", "id,customer_id", orders)
    payments = (
        f"{n},{n * 11 % 37 + 1},{n * n * 31 % 2500},{'paid' if n % 5 else 'refunded'}"
        for n in range(1, 71)
    )
    table(project, "raw/payments.csv", "id,order_id,cents,state", payments)
    return project


def one_step(project, run, more="", inputs="in.csv"):
    files = ", ".join(f"{name}: {{}}" for name in inputs.split(", "))
    project.write(
        "menba.yaml",
        f"""
        menba: 1
        project: p
        sources:
          s: {{ license: CC0-1.0, evidence: bundled, files: {{ {files} }} }}
        releases:
          r: {{ license: CC0-1.0, outputs: [out.csv] }}
        steps:
          make:
            run: {run}
            {more}
            inputs: [{inputs}]
            outputs:
              out.csv: {{}}
        """,
    )
    table(project, "in.csv", "id,word", (f"r{n},w{n * 7 % 30}x" for n in range(30)))


def step(name="make"):
    return yaml.safe_load(Path("menba.yaml").read_text())["steps"][name]


def rules(learned):
    return [rule.rule for step in learned.steps for rule in step.rules]


def test_one_payment_reaches_one_customer(shop):
    before = Path("menba.yaml").read_text()
    dry = menba.learn(dry_run=True)
    assert (dry.written, Path("menba.yaml").read_text()) == (False, before)
    learned = menba.learn()
    assert learned and learned.written and learned.diff == dry.diff
    text = Path("menba.yaml").read_text()
    assert (
        "raw/customers.csv:  # from the CRM\n" in text and "  # Only for the newsletter.\n" in text
    )
    spend = step("spend")
    assert (
        spend["outputs"]["work/spend.csv"]["from"]["raw/payments.csv"]["via"] == "raw/orders-*.csv"
    )
    assert spend["outputs"]["work/names.csv"]["from"]["raw/payments.csv"] == "none"
    assert spend["excluded"]["raw/payments.csv"][0]["where"] == {"state": "refunded"}
    assert step("top")["excluded"]["work/spend.csv"][0]["where"] == {"spend": {"lt": 40}}

    paid = [n for n in range(1, 71) if n % 5 and (n * 11 % 37 + 1) * 7 % 17 + 1 == 3]
    expected = [("raw/customers.csv", 3), *(("raw/orders-*.csv", n) for n in (10, 27))]
    assert sources("work/spend.csv", key="3") == expected + [("raw/payments.csv", n) for n in paid]
    [payment] = menba.why("raw/payments.csv", key=str(paid[0])).records
    reached = [*(hop for use in payment.used_by for hop in use.path), *payment.excluded]
    assert [it.row for it in reached if it.file == "work/spend.csv"] == [3]
    assert all(it.status == "fresh" for it in shop.release("top").steps)
    assert not menba.learn().written


def test_withdrawn_records_are_left_out_of_learning(shop):
    shop.run()
    shop.command("withdraw", "raw/customers.csv", "--row", "2", "--reason", "asked")
    learned = menba.learn()
    assert learned and "whole" not in rules(learned)
    assert ("raw/customers.csv", 3) in sources("work/spend.csv", row=2)
    shop.release("top")


def test_a_persons_rule_stays_unless_it_is_to_be_replaced(project):
    one_step(project, "cat in.csv > out.csv")
    project.edit("menba.yaml", "out.csv: {}", "out.csv: { from: { in.csv: whole } }")
    assert rules(menba.learn()) == []
    assert step()["outputs"]["out.csv"]["from"] == {"in.csv": "whole"}
    project.edit("menba.yaml", "whole", "{ match: { gone: gone } }")
    assert rules(menba.learn(replace=True)) == ["{ match: { id: id }, copies: { word: word } }"]
    assert menba.check("r")


def test_what_cannot_be_tried_is_whole_until_it_can(project):
    one_step(project, "cat in.csv > out.csv", "trial: off")
    [learned] = menba.learn().steps
    assert (learned.reruns, learned.rules[0].rule) == (0, "whole")
    assert "in.csv: whole  # not learned: " in Path("menba.yaml").read_text()
    project.edit("menba.yaml", "trial: off", "")
    assert rules(menba.learn()) != ["whole"]
    assert "not learned" not in Path("menba.yaml").read_text()


def test_a_list_of_records_to_drop_is_not_none(project):
    one_step(project, "grep -vFf drop.txt in.csv > out.csv", inputs="in.csv, drop.txt")
    project.write("drop.txt", "w7x\nw14x\n")
    assert rules(menba.learn())[1] == "whole"
    assert menba.check("r")


def test_a_failed_step_gets_no_rule(project):
    one_step(project, "exit 3")
    before = Path("menba.yaml").read_text()
    assert not menba.learn()
    assert Path("menba.yaml").read_text() == before


def test_ctrl_c_leaves_the_file_as_it_was(project):
    one_step(project, "rev in.csv > out.csv; [ $(wc -l < in.csv) = 31 ] || sleep 50")
    project.run()
    before = Path("menba.yaml").read_text()
    with subprocess.Popen(["menba", "learn"], stderr=subprocess.PIPE, text=True) as learning:
        while learning.poll() is None and not list(Path(".menba/tmp").glob("*/work/out.csv")):
            time.sleep(0.05)
        os.kill(learning.pid, signal.SIGINT)
        assert "interrupted" in learning.communicate()[1]
    assert learning.returncode != 0 and Path("menba.yaml").read_text() == before


@pytest.mark.parametrize(
    ("name", "output", "key", "rows"),
    [
        ("regions", "out/regions.csv", "TR-34", [228, 3594]),
        ("lexicon", "out/lexicon.jsonl", "deniz", [2046, 891, 3189, 3280, 4388]),
    ],
)
def test_the_worked_pipelines_without_their_rules(project, name, output, key, rows):
    subprocess.run([shared("pipelines/lay-out"), name, "."], check=True)
    text = Path("menba.yaml").read_text()
    rule = r"^( {8}from|    excluded):\n( {6,}(raw|work|- ).*\n)+"
    Path("menba.yaml").write_text(re.sub(rule, "", text, flags=re.M))
    learned = menba.learn()
    assert learned and len(rules(learned)) >= 2
    assert [row for _, row in sources(output, key=key)] == rows
    check = menba.check(name)
    assert check, blockers(check)


@pytest.mark.parametrize(
    "name",
    ["lookup", "numbered-slugs", "first-of-each", "polars-last-of-each", "bands", "sql-totals"],
)
def test_scripts_whose_lineage_is_known(project, monkeypatch, name):
    shared("scripts/jobs.py")
    monkeypatch.setattr(sys, "path", [str(REPOSITORY / "bench"), *sys.path])
    from learn import judge
    from learn_scripts import load, more

    jobs = load()
    job = (jobs.JOBS | more(jobs))[name]
    verdict, answer = judge(Path(shutil.which("menba")), jobs, job, Path.cwd())
    assert verdict == "exact", answer
