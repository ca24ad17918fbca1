"""Drops short documents, counts the words of the others, and sets a quarter aside for testing."""

from datasets import Dataset

import menba

UNIQUE = "work/unique.jsonl"

documents = menba.tag(Dataset.from_json(UNIQUE), UNIQUE)
documents = documents.map(lambda document: {"words": len(document["text"].split())})

long_enough = documents.filter(lambda document: document["words"] >= 5)
menba.exclude_dropped(documents, long_enough, UNIQUE, "out_of_scope")

for name, split in long_enough.train_test_split(test_size=0.25, seed=7).items():
    path = f"out/{name}.jsonl"
    menba.cite_frame(split, path).to_json(path)
