"""Each example goes from its sources to a verified bundle, which then answers for its records."""

import json
from pathlib import Path

import pyarrow.parquet as pq
from projects import blockers, exclusions, sources

import menba


def test_pandas(project):
    project.copy("pandas")
    project.release("orders")

    assert Path("dist/data/out/orders.csv").read_text(encoding="utf-8").splitlines() == [
        "id,item,total,city",
        "1001,kettle,34.50,İzmir",
        '1002,"teapot, blue",18.00,Rize',
        "1004,tea glasses,9.90,Çanakkale",
        "1005,samovar,210.00,",
        "1007,sugar bowl,7.00,",
    ]
    joined = [("raw/orders.csv", 5), ("raw/shops.csv", 3)]
    assert sources("out/orders.csv", key=1004, bundle="dist") == joined
    assert sources("out/orders.csv", key=1005, bundle="dist") == [("raw/orders.csv", 6)]
    assert exclusions("raw/orders.csv", key=1004) == [[], [("duplicate", 5)]]
    assert exclusions("raw/orders.csv", key=1003) == [[("out_of_scope", None)]]
    assert exclusions("raw/shops.csv", key="S4") == [[("unused", None)]]


def test_a_frame_that_is_sorted_after_its_report_is_blocked(project):
    project.copy("pandas")
    project.edit("orders.py", ".to_csv(", '.sort_values("item").to_csv(')
    project.run()
    assert list(blockers(menba.check("orders"))) == ["missing_support"]


def test_duckdb(project):
    project.copy("duckdb")
    project.release("levels")

    daily = pq.read_table("dist/data/out/daily.parquet").to_pydict()
    assert (daily["highest_cm"], daily["readings"]) == ([118, 131, 58], [2, 1, 3])
    assert sources("out/daily.parquet", key=("A1", "2024-03-02"), bundle="dist") == [
        ("raw/readings.csv", 3),
        ("raw/stations.csv", 1),
    ]
    assert sources("out/daily.parquet", key=("B2", "2024-03-01"), bundle="dist") == [
        *(("raw/readings.csv", row) for row in (5, 6, 7)),
        ("raw/stations.csv", 2),
    ]
    assert exclusions("raw/readings.csv", row=4) == [[("unverifiable", None)]]


def test_training_set(project):
    project.copy("training-set")
    project.release("texts")

    def ids(split):
        lines = Path(f"dist/data/out/{split}.jsonl").read_text().splitlines()
        return [json.loads(line)["id"] for line in lines]

    train, test = ids("train"), ids("test")
    assert (len(train), len(test)) == (6, 2)
    assert sorted(train + test) == ["d01", "d02", "d04", "d07", "d08", "d11", "d12", "d13"]
    for file, keys in [("out/train.jsonl", train), ("out/test.jsonl", test)]:
        for key in keys:
            assert sources(file, key=key, bundle="dist") == [("raw/part-*.jsonl", int(key[1:]))]

    for key, expected in {
        "d03": ("out_of_scope", None),
        "d05": ("rights_blocked", None),
        "d06": ("duplicate", 1),
        "d09": ("rights_blocked", None),
        "d10": ("duplicate", 2),
    }.items():
        assert exclusions("raw/part-*.jsonl", key=key) == [[expected]]
    (duplicate,) = menba.why("raw/part-*.jsonl", key="d06").records[0].excluded
    assert duplicate.assertion.reason == "near-duplicate by word trigrams"


def test_spark(project):
    project.copy("spark")
    project.release("bikes")

    bikes = pq.read_table("dist/data/out/bikes").sort_by("bike").to_pydict()
    assert bikes == {"bike": ["B3", "B7", "B9"], "trips": [2, 2, 2], "minutes": [58, 37, 41]}
    trips = "raw/trips/*.csv"
    assert sources("out/bikes/*.parquet", key="B7", bundle="dist") == [(trips, 1), (trips, 5)]
    assert exclusions(trips, key="t07") == [[("out_of_scope", None)]]


def test_a_step_on_a_cluster_says_so(project, tmp_path):
    # A folder outside the project stands for the cluster's storage.
    storage = tmp_path / "storage"
    storage.mkdir()
    project.write("raw/words.txt", "su\ngöl\n")
    project.write(
        "submit.sh",
        """
        set -e
        cp raw/words.txt "$STORAGE/"
        (
            cd "$STORAGE"
            head -n 1 words.txt > first.txt
            echo '{"exclude": "raw/words.txt", "row": 2, "reason": "unused"}' > report.jsonl
        )
        cp "$STORAGE/first.txt" out/
        cp "$STORAGE/report.jsonl" "$MENBA_LINEAGE/"
        """,
    )
    project.write(
        "menba.yaml",
        f"""
        menba: 1
        project: cluster
        sources:
          list: {{ license: CC0-1.0, evidence: bundled, files: {{ raw/words.txt: {{}} }} }}
        steps:
          submit:
            run: sh submit.sh
            code: [submit.sh]
            sandbox: off
            env: {{ STORAGE: "{storage}" }}
            inputs: [raw/words.txt]
            outputs:
              out/first.txt:
                key: line
                from: {{ raw/words.txt: {{ match: {{ line: line }} }} }}
        releases:
          first: {{ license: CC0-1.0, outputs: [out/first.txt] }}
        """,
    )
    assert "`submit` ran with no sandbox" in project.command("run").stderr
    assert [step.sandbox for step in project.run().steps] == ["none"]
    assert list(blockers(menba.check("first"))) == ["incomplete_runs"]

    project.edit("menba.yaml", "[out/first.txt] ", "[out/first.txt], limitations: unconfined_run ")
    project.release("first")
    assert "unconfined_run" in menba.check("first").limitations
    public = [path for path in Path("dist").glob("*.json") if "unconfined_run" in path.read_text()]
    assert public
    assert sources("out/first.txt", key="su", bundle="dist") == [("raw/words.txt", 1)]
