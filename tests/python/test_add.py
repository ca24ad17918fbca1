"""From an unchanged project to a verified release, with only the licence typed."""

import json
import os
from pathlib import Path

import pandas as pd
from projects import REPOSITORY, second_verifier, sources

import menba

SALES = pd.DataFrame(
    {
        "Order": [f"A-{number}" for number in range(1, 13)],
        "Region": ["north", "south", "east"] * 4,
        "Amount": [10.5 * number for number in range(1, 13)],
        "Status": ["paid", "paid", "paid", "void"] * 3,
    }
)


def release(project):
    assert menba.learn()
    project.command("publish", "main@1", "--out", "dist", "--approve")
    project.write("maintainer.pub", project.command("key").stdout)
    assert menba.verify("dist", trust="maintainer.pub")
    second = second_verifier("dist", "maintainer.pub")
    assert second.returncode == 0, second.stdout + second.stderr


def test_a_pandas_script_over_a_workbook(project):
    SALES.to_excel("sales.xlsx", sheet_name="Orders", index=False)
    project.write("notes.csv", "never,read\n")
    project.write("rules/__init__.py", "PAID = 'paid'\n")
    project.write(
        "report.py",
        """
        import pandas as pd
        from rules import PAID

        sales = pd.read_excel("sales.xlsx")
        paid = sales[sales["Status"] == PAID]
        paid[["Order", "Region", "Amount"]].to_excel("paid.xlsx", sheet_name="Paid", index=False)
        """,
    )
    added = menba.add("python3", "report.py", license="CC0-1.0", evidence="bundled")
    assert (added.sources, added.outputs) == (("sales.xlsx#Orders",), ("paid.xlsx#Paid",))
    assert added.code == ("report.py", "rules/__init__.py")
    release(project)
    assert sources("paid.xlsx#Paid", row=4, bundle="dist") == [("sales.xlsx#Orders", 5)]
    project.command("replay", "main@1")


def test_a_notebook(project):
    SALES.to_csv("sales.csv", index=False, sep=";")
    code = """
import pandas as pd
sales = pd.read_csv("sales.csv", sep=";")
sales.groupby("Region", as_index=False)["Amount"].sum().to_csv("regions.csv", index=False)
"""
    cell = {"cell_type": "code", "id": "a", "metadata": {}, "source": code}
    cell |= {"outputs": [], "execution_count": None}
    notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    Path("totals.ipynb").write_text(json.dumps(notebook))
    added = menba.add("jupyter", "execute", "totals.ipynb", license="CC0-1.0", attribution="Shop")
    assert "attribution: Shop" in Path("menba.yaml").read_text().replace('"', "")
    assert (added.code, added.outputs) == (("totals.ipynb",), ("regions.csv",))
    release(project)
    assert sources("regions.csv", row=1) == [("sales.csv", row) for row in (3, 6, 9, 12)]


def test_a_dbt_project(project, monkeypatch):
    dbt = REPOSITORY / "target/python/requirements-dbt.txt/bin"
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{dbt}")
    project.write("dbt_project.yml", "name: shop\nprofile: shop\n")
    profile = "shop: { target: dev, outputs: { dev: { type: duckdb, path: shop.duckdb } } }\n"
    project.write("profiles.yml", profile)
    project.write("seeds/sales.csv", SALES.rename(columns={"Order": "Id"}).to_csv(index=False))
    project.write(
        "models/paid.sql",
        """
        {{ config(materialized='table') }}
        select Id, Amount from {{ ref('sales') }} where Status = 'paid' order by Amount
        """,
    )
    added = menba.add("dbt", "build", license="CC0-1.0")
    assert added.code == ("dbt_project.yml", "models/paid.sql", "profiles.yml")
    assert added.outputs == ("shop.duckdb#paid", "shop.duckdb#sales")
    release(project)
    assert sources("shop.duckdb#paid", row=4) == [("seeds/sales.csv", 5)]
