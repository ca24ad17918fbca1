"""Each page's figures are the command's, on generated projects, and nothing is cut short."""

import json
import random

import pytest
from playwright.sync_api import expect
from web_support import Project

COPY = """\
import csv, sys
source, target, field, dropped = sys.argv[1:]
rows = csv.DictReader(open(source, newline=""))
out = csv.DictWriter(open(target, "w", newline=""), rows.fieldnames)
out.writeheader()
out.writerows(row for row in rows if row[field] != dropped)
"""


def step(source, target, field, dropped):
    return {
        "run": f"python3 keep.py {source} {target} {field} {dropped}",
        "code": ["keep.py"],
        "inputs": [source],
        "outputs": {target: {"key": "id", "from": {source: {"match": {"id": "id"}}}}},
        "excluded": {source: [{"reason": "out_of_scope", "where": {field: dropped}}]},
    }


def declare(folder, steps, outputs, **sources):
    project = Project(folder)
    project.write("keep.py", COPY)
    files = {
        name: {"license": "CC0-1.0", "evidence": evidence, "files": {f"{name}.csv": {"key": "id"}}}
        for name, evidence in sources.items()
    }
    releases = {"r": {"license": "CC0-1.0", "outputs": outputs}}
    pipeline = {"menba": 1, "project": "p", "sources": files, "steps": steps, "releases": releases}
    project.write("menba.yaml", json.dumps(pipeline))
    return project


def save(project, name, header, rows):
    project.write(name, "\n".join(",".join(map(str, row)) for row in [header, *rows]) + "\n")


def figures(page, server, view, title):
    page.goto(f"{server.url}#/{view}")
    expect(page.get_by_role("heading", level=1)).to_have_text(title)
    pairs = page.locator(".stats div").all()
    return {it.locator("dt").inner_text(): int(it.locator("dd").inner_text()) for it in pairs}


@pytest.mark.parametrize("seed", range(3))
def test_the_figures_are_the_command_s(tmp_path, page, seed):
    seeded = random.Random(seed)
    steps = {
        "first": step("a.csv", "mid.csv", "x", 0),
        "second": step("mid.csv", "one.csv", "y", 0),
        "beside": step("a.csv", "two.csv", "x", 0),
        "other": step("b.csv", "three.csv", "x", 0),
    }
    is_restricted = seed % 2 == 0
    evidence = {"a": "bundled", "b": "restricted" if is_restricted else "bundled"}
    project = declare(tmp_path, steps, ["one.csv", "two.csv", "three.csv"], **evidence)
    for version in (1, 2):
        a, b = (
            [(f"{name}{n}", seeded.randrange(3), seeded.randrange(3)) for n in range(size)]
            for name, size in (("a", seeded.randrange(20, 40)), ("b", seeded.randrange(5, 15)))
        )
        save(project, "a.csv", ["id", "x", "y"], a)
        save(project, "b.csv", ["id", "x", "y"], b)
        project.publish(f"r@{version}")
    dropped_a = sum(0 in row for row in a)
    dropped_b = sum(row[1] == 0 for row in b)
    audit = project.menba("summary", "--release=r@2")["totals"]
    assert (audit["source_records"], audit["excluded"]) == (len(a + b), dropped_a + dropped_b)
    public = project.menba("summary", "--bundle=r@2")["totals"]
    assert public["undisclosed_sources"] == is_restricted
    assert public["source_records"] == len(a if is_restricted else a + b)
    diff = project.menba("diff", "r@1", "r@2")

    with project.serve() as server:
        for totals in (public, audit):
            where = ", where disclosed" if totals["undisclosed_sources"] else ""
            assert figures(page, server, "pipeline?release=r@2", "Pipeline") == {
                f"Source records{where}": totals["source_records"],
                "Final records": totals["final_records"],
                f"Excluded{where}": totals["excluded"],
                f"Unaccounted for{where}": 0,
            }
            assert figures(page, server, "changes?release=r@2", "Changes since r@1") == {
                **{it.title(): diff[f"{it}_count"] for it in ("changed", "added", "removed")},
                "Unchanged": sum(file["unchanged"] for file in diff["files"]),
            }
            changes = diff["changed"] + diff["added"] + diff["removed"]
            causes = [", ".join(change["causes"]) for change in changes]
            expect(page.locator("tbody td:last-child")).to_have_text(causes)
            page.goto(f"{server.url}#/left-out?release=r@2&file=a.csv")
            expect(page.locator("tbody tr")).to_have_count(sum(row[1] == 0 for row in a))
            page.goto(server.sign_in)
            expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        figures(page, server, "changes?release=r@1&from=r@2", "Going back from the later r@2")
        figures(page, server, "changes?release=r@2&from=r@2", "Changes")
        expect(page.locator("main")).to_contain_text("compared with itself")


def test_wide_and_long_records_are_whole_and_a_later_step_s_rule_is_told(tmp_path, page):
    steps = {"first": step("a.csv", "mid.csv", "x", 0), "next": step("mid.csv", "one.csv", "x", 1)}
    project = declare(tmp_path, steps, ["one.csv"], a="bundled")
    header, long = ["id", "x", *map(str, range(2040, 2000, -1)), "text"], "word " * 200
    for version, end in ((1, "a b"), (2, "a  c")):
        save(project, "a.csv", header, [(f"k{x}", x, *["v"] * 40, long + end) for x in range(3)])
        project.publish(f"r@{version}")
    with project.serve() as server:
        page.goto(f"{server.url}#/records?release=r@2")
        expect(page.locator("th")).to_have_text(["row", *header])
        page.locator("td summary").click()
        expect(page.get_by_text(f"{long}a  c")).to_be_visible()
        page.goto(f"{server.url}#/changes?release=r@2")
        expect(page.locator("del mark")).to_have_text("b")
        expect(page.locator("ins mark [data-sign='·']")).to_have_count(1)
        page.locator("ins .more").click()
        assert page.locator("ins").text_content() == f"{long}a  c"
        page.goto(server.sign_in)
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        page.goto(f"{server.url}#/left-out?release=r@2&file=a.csv")
        expect(page.locator(".why")).to_contain_text(["in first", "Later, k1 of mid.csv"])
        expect(page.locator(".why").last).to_contain_text("The rule: x is 1.")
    project.menba("report", "r@2", "--out", "card.html")
    card = (project.root / "card.html").read_text()
    assert ">2001<" in card and f"{long}a  c" in card


def test_every_cited_row_can_be_reached(tmp_path, page):
    total = {
        "run": "echo g,n > t.csv; echo 1,$(grep -c ,1 a.csv) >> t.csv",
        "inputs": ["a.csv"],
        "outputs": {
            "t.csv": {"key": "g", "from": {"a.csv": {"match": {"g": "g"}, "many": "all"}}},
        },
    }
    project = declare(tmp_path, {"total": total}, ["t.csv"], a="bundled")
    save(project, "a.csv", ["id", "g"], [(f"k{n}", 1) for n in range(60)])
    project.publish("r@1")
    with project.serve() as server:
        page.goto(f"{server.url}#/record?release=r@1&file=t.csv&row=1")
        page.get_by_role("link", name="See all 60").click()
        page.get_by_role("link", name="Next").click()
        expect(page.locator("tbody tr").last).to_contain_text("k59")


def test_the_current_candidate_is_the_last_checked_and_no_cause_is_hidden(own_project):
    def states():
        candidates = server.get("releases", server.token).json["candidates"]
        return {it["id"]: it["state"] for it in candidates}

    own_project.edit("raw/places.csv", "Village 7,", "Hamlet 7,")
    own_project.menba("run")
    good = own_project.menba("check", "places")["candidate"]
    own_project.edit("menba.yaml", "    license: CC0-1.0\n    attr", "    attr")
    blocked = own_project.menba("check", "places", "--limit=1", status=1)
    whole = own_project.menba("check", "places", "--limit=0", status=1)
    for name, faults in whole["blocking"].items():
        causes = {item["cause"] for item in blocked["blocking"][name]["items"]}
        assert causes == {item["cause"] for item in faults["items"]}
    assert max(len(faults["items"]) for faults in blocked["blocking"].values()) > 1
    with own_project.serve() as server:
        assert (states()[good], states()[blocked["candidate"]]) == ("superseded", "current")
        own_project.edit("menba.yaml", "    attr", "    license: CC0-1.0\n    attr")
        assert own_project.menba("check", "places")["candidate"] == good
        assert sorted(states().values()) == ["current", "published", "published", "superseded"]
        assert states()[good] == "current"
