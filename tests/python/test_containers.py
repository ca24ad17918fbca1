"""Tables inside workbooks, archives, DuckDB files and partition folders."""

import io
import tarfile
import zipfile
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from projects import blockers, sources

import menba

PEOPLE = pd.DataFrame(
    {
        "id": ["p1", "p2", "p3"],
        "town": ["Akureyri", "Borgarnes", "Dalvik"],
        "pin": ["quartz-70431", "basalt-55902", "gneiss-18276"],
    }
)


def workbook():
    with pd.ExcelWriter("a.xlsx") as writer:
        PEOPLE.to_excel(writer, sheet_name="People", index=False)
        pd.DataFrame({"n": [1]}).to_excel(writer, sheet_name="Other", index=False)
    return "a.xlsx#People", "pd.read_excel('a.xlsx', 'People')"


def zipped():
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("readme.txt", "hello")
        archive.writestr("data/a.csv", PEOPLE.to_csv(index=False, sep=";"))
    return "a.zip#data/a.csv", "pd.read_csv(zipfile.ZipFile('a.zip').open('data/a.csv'), sep=';')"


def tarred():
    text = PEOPLE.to_csv(index=False).encode()
    with tarfile.open("a.tar.gz", "w:gz") as archive:
        member = tarfile.TarInfo("a.csv")
        member.size = len(text)
        archive.addfile(member, io.BytesIO(text))
    return "a.tar.gz#a.csv", "pd.read_csv('a.tar.gz')"


def database():
    with duckdb.connect("a.duckdb") as connection:
        connection.from_df(PEOPLE).create("people")
    return "a.duckdb#people", "duckdb.connect('a.duckdb', read_only=True).table('people').df()"


def brotli():
    PEOPLE.to_parquet("a.parquet", compression="brotli")
    return "a.parquet", "pd.read_parquet('a.parquet')"


def partitioned():
    PEOPLE.to_parquet("a", partition_cols=["town"])
    return "a/*/*.parquet", "pd.read_parquet('a')"


def lay_out(project, name, script, output="out.csv", private=""):
    project.write("go.py", f"import duckdb, zipfile, pandas as pd\n{script}\n")
    project.write(
        "menba.yaml",
        f"""
        menba: 1
        project: p
        sources:
          s:
            license: CC0-1.0
            evidence: bundled
            files: {{ "{name}": {{ key: id{private} }} }}
        steps:
          go:
            run: python3 go.py
            code: [go.py]
            trial: "off"
            inputs: ["{name}"]
            outputs:
              "{output}":
                key: id
                from: {{ "{name}": {{ match: {{ id: id }}, copies: {{ town: town }} }} }}
        releases: {{ r: {{ license: CC0-1.0, outputs: ["{output}"] }} }}
        """,
    )


@pytest.mark.parametrize("make", [workbook, zipped, tarred, database, brotli, partitioned])
def test_a_table_is_traced_withdrawn_and_erased(project, make):
    name, read = make()
    lay_out(project, name, f"{read}[['id', 'town']].to_csv('out.csv', index=False)")
    project.release("r")
    assert sources("out.csv", key="p2", bundle="dist") == [(name, 2)]
    project.command("withdraw", name, "--key", "p2", "--reason", "asked")
    project.run()
    assert Path("out.csv").read_text() == "id,town\np1,Akureyri\np3,Dalvik\n"
    project.command("erase", "--yes")
    project.command("fsck")
    assert sources("out.csv", key="p3") == [(name, 3)]


@pytest.mark.parametrize("make", [workbook, zipped, database])
def test_a_private_value_is_found_in_a_workbook_that_ships(project, make):
    name, read = make()
    script = f"{read}.to_excel('out.xlsx', sheet_name='A', index=False)"
    lay_out(project, name, script, output="out.xlsx#A", private=", private: [pin]")
    project.run()
    assert "`pin`" in str(blockers(menba.check("r")))
    project.edit("go.py", ".to_excel", ".drop(columns='pin').to_excel")
    assert menba.run() and menba.check("r")


def test_the_time_of_writing_is_no_difference_but_a_value_is(project):
    name, read = workbook()
    write = ".to_excel('out.xlsx', sheet_name='A', index=False)"
    lay_out(project, name, f"import time; time.sleep(1); {read}{write}", output="out.xlsx#A")
    project.run()
    first = Path("out.xlsx").read_bytes()
    assert menba.run(force=True) and Path("out.xlsx").read_bytes() != first
    assert menba.check("r")
    project.edit("go.py", write, f".assign(at=time.time()){write}")
    assert menba.run() and menba.run(force=True)
    assert "not deterministic" in str(blockers(menba.check("r")))
