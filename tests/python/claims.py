"""Small shops whose one step makes a claim of lineage, true or false."""

import csv
import json
import random
from pathlib import Path

from projects import blockers

import menba

ORDERS, SHOPS, OUT = "raw/orders.csv", "raw/shops.csv", "out/a.csv"
BY_ID = {"match": {"id": "id"}}
VOID = {ORDERS: [{"reason": "out_of_scope", "where": {"state": "void"}}]}
REST = [{"reason": "unused", "rest": "100%"}]

HEAD = """\
import collections, csv, json, os, random, statistics, time
read = lambda name: list(csv.DictReader(open(name))) if os.path.exists(name) else []
orders, shops = read("raw/orders.csv"), {s["code"]: s for s in read("raw/shops.csv")}
paid = [o for o in orders if o["state"] != "void"]
with_next = zip(orders, orders[1:] + orders[:1])
def write(header, rows, name="out/a.csv"):
    with open(name, "w", newline="") as out:
        csv.writer(out).writerows([header.split(), *rows])
"""


def table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def lay_out(project, script, rules, *, orders=90, excluded=None, step=None, **output):
    """Every seventh order is void. An order's `depot` is another shop than its `shop`."""
    seeded, shops = random.Random(orders), max(2, orders // 10)
    lines = ["id,shop,depot,amount,state,note"]
    for n in range(1, orders + 1):
        state = "void" if n % 7 == 3 else "paid"
        shop, depot = n % shops, (n + 1) % shops
        amount, note = seeded.randrange(100, 10**6), f"Note {seeded.randrange(orders)}"
        lines.append(f"k{seeded.randrange(10**9)},s{shop},s{depot},{amount},{state},{note}")
    project.write(ORDERS, "\n".join(lines) + "\n")
    project.write(SHOPS, "code,city\n" + "".join(f"s{n},City {n * n}\n" for n in range(shops)))
    project.write("job.py", HEAD + script + "\n")
    files = {ORDERS: {"key": "id"}, SHOPS: {"key": "code"}}
    make = {
        "run": "python3 -S job.py",
        "code": ["job.py"],
        "inputs": list(rules),
        "outputs": {OUT: {"from": rules, **output}},
        "excluded": excluded or {},
    }
    pipeline = {
        "menba": 1,
        "project": "shop",
        "sources": {"till": {"license": "CC0-1.0", "evidence": "bundled", "files": files}},
        "steps": {"make": make | (step or {})},
        "releases": {"r": {"license": "CC0-1.0", "outputs": [OUT]}},
    }
    project.write("menba.yaml", json.dumps(pipeline, indent=1))


def change(edit):
    """Hands `edit` the pipeline, and its step."""
    pipeline = json.loads(Path("menba.yaml").read_text())
    edit(pipeline, pipeline["steps"]["make"])
    Path("menba.yaml").write_text(json.dumps(pipeline, indent=1))


def checked(project):
    project.run()
    return menba.check("r")


def passes(project):
    """The limitations of a release that nothing blocks, but for those of the machine."""
    check = checked(project)
    assert blockers(check) == {}
    return set(check.limitations) - {"network_not_confined"}


def blocker(project, name):
    """The first item of the one set that blocks."""
    found = blockers(checked(project))
    assert list(found) == [name]
    return found[name][0]
