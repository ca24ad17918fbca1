"""What spans add to a script that cuts sentences, and how fast a workbook is read."""

import random
import sys
import tempfile
from pathlib import Path

import jobs

CUT = """\
import json
import re

with open("raw/rows.jsonl") as source, open("out/rows.jsonl", "w") as out:
    for line in source:
        document = json.loads(line)
        for number, text in enumerate(re.split(r"(?<=\\.) ", document["text"])):
            sentence = {"id": f"{document['id']}:{number}", "doc": document["id"], "text": text}
            out.write(json.dumps(sentence, ensure_ascii=False) + "\\n")
"""

WORKBOOK = """\
import pandas

pandas.read_csv("raw/rows.csv").to_excel("rows.xlsx", sheet_name="Rows", index=False)
"""

READ_WORKBOOK = 'import pandas; pandas.read_excel("rows.xlsx", engine="openpyxl")'
SOURCE = 'menba: 1\nproject: p\nsources: { s: { files: { "rows.xlsx#Rows": { key: id } } } }\n'


def lay_out_corpus(folder: Path, sentences: int) -> None:
    seeded = random.Random(3)
    words = ["".join(seeded.choices("abcçdefgğhıijklmnoöprsştuüvyz", k=6)) for _ in range(5000)]
    (folder / "raw").mkdir(parents=True)
    with open(folder / "raw/rows.jsonl", "w") as corpus:
        for number in range(sentences // 20):
            text = " ".join(" ".join(seeded.choices(words, k=12)) + "." for _ in range(20))
            corpus.write(f'{{"id": "d{number}", "text": "{text}"}}\n')
    jobs.declare_timed(folder, "rows.jsonl", CUT)
    pipeline = (folder / "menba.yaml").read_text()
    rule = "{ match: { doc: id }, spans: { text: text } }"
    pipeline = pipeline.replace("{ match: { id: id }, copies: { name: name } }", rule)
    start, end = pipeline.index("    excluded:"), pipeline.index("releases:")
    (folder / "menba.yaml").write_text(pipeline[:start] + pipeline[end:])


def main() -> None:
    menba = Path(sys.argv[1]).resolve()
    jobs.heading()
    with tempfile.TemporaryDirectory(prefix="menba-bench-") as scratch:
        corpus, sheet = Path(scratch, "corpus"), Path(scratch, "sheet")
        lay_out_corpus(corpus, 1_000_000)
        run = jobs.measure([menba, "run"], corpus)
        script = jobs.script_seconds(corpus)
        # A rule that found no spans would be quick, and no fair measure.
        jobs.measure([menba, "check", "rows"], corpus)
        jobs.ratio("1M sentences with spans: `run` overhead / script", run.seconds - script, script)
        jobs.report("The same, MB", run.megabytes)

        jobs.lay_out_table(sheet, 200_000)
        jobs.measure([sys.executable, "-c", WORKBOOK], sheet)
        (sheet / "menba.yaml").write_text(SOURCE)
        ours = jobs.measure([menba, "run"], sheet).seconds
        theirs = jobs.measure([sys.executable, "-c", READ_WORKBOOK], sheet).seconds
        jobs.ratio("A workbook of 200,000 rows: capture / pandas with openpyxl", ours, theirs)


if __name__ == "__main__":
    main()
