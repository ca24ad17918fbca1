"""Scripts with their true lineage: those of `../shared/scripts/jobs.py`, and more like them."""

# Each script stays on one line, as a person would type it.
# ruff: noqa: E501

import importlib.util
import math
import sys
from collections import Counter
from pathlib import Path
from typing import Any

PATH = Path(__file__).resolve().parents[2] / "shared/scripts/jobs.py"


def load() -> Any:
    """The shared module, under a name that the benchmarks' own `jobs` does not have."""
    spec = importlib.util.spec_from_file_location("shared_jobs", PATH)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def more(s: Any) -> dict[str, Any]:
    """`s` is the shared module."""
    navaids, regions, countries, docs = s.NAVAIDS, s.REGIONS, s.COUNTRIES, s.DOCS

    def polars(expression: str, inputs: list[str], truth: Any) -> Any:
        head = "import polars as pl\nread = lambda name: pl.read_csv(f'raw/{name}.csv', infer_schema_length=None)\n"
        script = f"{head}({expression}).write_csv('out/a.csv')\n"
        return s.Job("python3 job.py", script, inputs, truth)

    def sqlite(query: str, inputs: list[str], truth: Any) -> Any:
        imports = "".join(f".import --csv {name} {Path(name).stem}\n" for name in inputs)
        script = f"{imports}.headers on\n.mode csv\n.output out/a.csv\n{query};\n"
        return s.Job("sqlite3 < job.sql", script, inputs, truth)

    def by_country(keeps: Any) -> Any:
        return s.grouped(navaids, lambda r: keeps(r) and r["iso_country"], lambda o: o["country"])

    def height(record: dict[str, str]) -> float:
        return float(record["elevation_ft"] or "nan")

    def union(tables: Any, output: Any) -> Any:
        first = s.in_order(countries, lambda _: 1)(tables, output)
        return first + s.in_order(regions, lambda r: r["continent"] == "OC")(tables, output)

    def last_of_each(tables: Any, output: Any) -> Any:
        last = {record["ident"]: row for row, record in enumerate(tables[navaids], 1)}
        return [{(navaids, last[record["ident"]])} for record in output]

    def busy(tables: Any, output: Any) -> Any:
        counts = Counter(record["iso_country"] for record in tables[regions])
        assert all(counts[record["country"]] >= 20 for record in output)
        return s.grouped(regions, s.field("iso_country"), s.field("country"))(tables, output)

    same_id = s.grouped(navaids, s.field("id"), s.field("id"))
    return {
        "awk-bands": s.Job(
            """awk -F, 'NR > 1 { n[int($(NF - 12) / 15) * 15]++ } END { print "from,n"; for (b in n) print b "," n[b] }' raw/navaids.csv | sort -r > out/a.csv""",
            "",
            [navaids],
            s.grouped(
                navaids,
                lambda r: math.trunc(float(r["longitude_deg"]) / 15) * 15,
                lambda o: int(o["from"]),
            ),
        ),
        "jq-words": s.Job(
            """jq -c '.text | split(" ") | select(length > 25) | {head: (.[:4] | join("_") | ascii_downcase), words: length}' raw/docs.jsonl > out/a.jsonl""",
            "",
            [docs],
            s.in_order(docs, lambda d: len(d["text"].split(" ")) > 25),
            "out/a.jsonl",
        ),
        "perl-first-letter": s.Job(
            """perl -ne 'next if $. == 1; /,"(.)/; $n{$1}++; END { print "letter,n\\n"; print "$_,$n{$_}\\n" for sort keys %n }' raw/countries.csv > out/a.csv""",
            "",
            [countries],
            s.grouped(countries, lambda r: r["code"][0], lambda o: o["letter"]),
        ),
        "perl-reverse": s.Job(
            """perl -ne 'print($. == 1 ? "code\\n" : reverse((/,"(.*?)"/)[0]) . "\\n")' raw/regions.csv > out/a.csv""",
            "",
            [regions],
            s.in_order(regions, lambda _: 1),
        ),
        "polars-filtered-mean": polars(
            "read('navaids').filter(pl.col('type') == 'VOR-DME').group_by(country='iso_country').agg(khz=pl.col('frequency_khz').mean().round(1)).sort('country')",
            [navaids],
            by_country(lambda r: r["type"] == "VOR-DME"),
        ),
        "polars-last-of-each": polars(
            "read('navaids').unique('ident', keep='last', maintain_order=True).select('ident', 'type', 'power')",
            [navaids],
            last_of_each,
        ),
        "polars-union": polars(
            "pl.concat([read('countries').select('code', 'name'), read('regions').filter(pl.col('continent') == 'OC').select('code', 'name')])",
            [countries, regions],
            union,
        ),
        "sql-high-count": s.duckdb(
            "SELECT iso_country AS country, count(*) AS n FROM 'raw/navaids.csv' WHERE elevation_ft >= 1500 GROUP BY 1 ORDER BY 1",
            [navaids],
            by_country(lambda r: height(r) >= 1500),
        ),
        "sql-median": s.duckdb(
            "SELECT lower(type) AS kind, median(latitude_deg) AS lat FROM 'raw/navaids.csv' GROUP BY 1 ORDER BY 1",
            [navaids],
            s.grouped(navaids, lambda r: r["type"].lower(), lambda o: o["kind"]),
        ),
        "sqlite-having": sqlite(
            "SELECT iso_country AS country, group_concat(local_code, ' ') AS codes FROM regions GROUP BY 1 HAVING count(*) >= 20",
            [regions],
            busy,
        ),
        "sqlite-join": sqlite(
            "SELECT n.id, upper(c.name) || ': ' || n.name AS title FROM navaids n JOIN countries c ON c.code = n.iso_country WHERE n.power = 'HIGH'",
            [navaids, countries],
            s.with_country(same_id, navaids),
        ),
        "pandas-heights": s.pandas(
            "read('navaids').dropna(subset='elevation_ft').assign(level=lambda d: d.elevation_ft // 500 * 500).groupby(['type', 'level']).frequency_khz.sum().reset_index()",
            [navaids],
            s.grouped(
                navaids,
                lambda r: (r["type"], height(r) // 500 * 500),
                lambda o: (o["type"], float(o["level"])),
            ),
        ),
        "pandas-rank": s.pandas(
            "read('navaids').assign(rank=lambda d: d.latitude_deg.rank())[['id', 'name', 'rank']]",
            [navaids],
            same_id,
        ),
        "pandas-top": s.pandas(
            "read('navaids').sort_values(['latitude_deg', 'id']).groupby('iso_country').tail(1)[['id', 'iso_country', 'latitude_deg']]",
            [navaids],
            same_id,
        ),
    }
