"""A small crawl to take records down from."""

import csv
import io

from folders import Folder

DOCS = "raw/docs.csv"
TERMS = "Creative Commons Attribution, as the site's footer says"
TEXT = 'Ayşe said, "the well is dry", and moved to the coast'
PAGES = [
    ["a", "https://www.gone.example/1", "2019", TEXT],
    ["b", "https://stays.example/1", "2020", "The orchard had a late frost"],
    ["c", "https://gone.example/2", "2021", "A private diary of the winter"],
    ["d", "https://notgone.example/1", "2022", "Rainfall doubled in the valley"],
]


def table(pages, **options):
    out = io.StringIO()
    rows = [["id", "url", "year", "text", "terms"], *([*page, TERMS] for page in pages)]
    csv.writer(out, lineterminator="\n", **options).writerows(rows)
    return out.getvalue()


def source(files, **more):
    return {"license": "CC0-1.0", "evidence": "bundled", "files": files, **more}


def copy_step(path, output="out/docs.csv"):
    rule = {"key": "id", "from": {path: {"match": {"id": "id"}}}}
    return {"run": f"cp {path} {output}", "inputs": [path], "outputs": {output: rule}}


class Crawl(Folder):
    def __init__(self, parent, pages=PAGES, key="id"):
        super().__init__(parent, {DOCS: table(pages)})
        self.pipeline = {
            "menba": 1,
            "project": "crawl",
            "sources": {"web": source({DOCS: {"key": key} if key else {}})},
            "steps": {"copy": copy_step(DOCS)},
            "releases": {"docs": {"license": "CC0-1.0", "outputs": ["out/docs.csv"]}},
        }

    def run(self):
        """Gives the ids in the output."""
        self.write("menba.yaml", self.pipeline)
        self.menba("run")
        with open(self / "out/docs.csv", newline="") as output:
            return "".join(row["id"] for row in csv.DictReader(output))

    def withdraw(self, *choice, name=DOCS):
        return self.ask("withdraw", name, *choice, "--reason", "asked by Ayşe")

    def blockers(self):
        """The file, row and cause of each."""
        blocking = self.ask("check", "docs", status=1)["blocking"]
        items = [item for found in blocking.values() for item in found["items"]]
        return [(it.get("file"), it.get("row"), it["cause"]) for it in items]
