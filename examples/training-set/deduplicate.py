"""Drops the documents that may not be used, and each that nearly repeats an earlier one."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path

import menba

USABLE = {"CC0-1.0", "CC-BY-4.0"}
THRESHOLD = 0.8

Shingle = tuple[str, ...]


def shingles(text: str) -> set[Shingle]:
    words = re.findall(r"\w+", text.casefold())
    return {tuple(words[at : at + 3]) for at in range(max(len(words) - 2, 1))}


class Index:
    """The documents kept so far. On a large corpus, MinHash takes this place."""

    def __init__(self) -> None:
        self.holders: defaultdict[Shingle, list[menba.Record]] = defaultdict(list)
        self.sizes: dict[menba.Record, int] = {}

    def similar(self, grams: set[Shingle]) -> menba.Record | None:
        shared = Counter(record for gram in sorted(grams) for record in self.holders[gram])
        for record, count in shared.most_common():
            if count / (len(grams) + self.sizes[record] - count) >= THRESHOLD:
                return record
        return None

    def add(self, record: menba.Record, grams: set[Shingle]) -> None:
        self.sizes[record] = len(grams)
        for gram in grams:
            self.holders[gram].append(record)


index = Index()
with open("work/unique.jsonl", "w") as out:
    for shard in sorted(Path("raw").glob("part-*.jsonl")):
        with shard.open() as lines:
            for row, line in enumerate(filter(str.strip, lines), 1):
                document, record = json.loads(line), menba.Record(shard, row=row)
                grams = shingles(document["text"])
                if document["license"] not in USABLE:
                    menba.exclude(record, "rights_blocked")
                elif original := index.similar(grams):
                    menba.exclude(record, "duplicate", of=original, assertion="near-duplicates")
                else:
                    index.add(record, grams)
                    print(json.dumps(document), file=out)
                    menba.cite(menba.Record(out.name, key=document["id"]), record)
