"""Keeps the paid orders, once each, and adds the city of their shop."""

import pandas as pd

import menba

ORDERS, SHOPS, OUT = "raw/orders.csv", "raw/shops.csv", "out/orders.csv"


def read(path: str) -> pd.DataFrame:
    # As text, `18.00` is written back as it was read, and `NA` is not taken for a missing value.
    return menba.tag(pd.read_csv(path, dtype=str, keep_default_na=False), path)


orders, shops = read(ORDERS), read(SHOPS)

paid = orders[orders["status"] == "paid"]
menba.exclude_dropped(orders, paid, ORDERS, "out_of_scope")

unique = paid.drop_duplicates("id")
menba.exclude_dropped(paid, unique, ORDERS, "duplicate", same=["id", "item", "total"])

joined = unique.merge(shops, how="left", left_on="shop", right_on="code")
menba.exclude_dropped(shops, joined, SHOPS, "unused")

menba.cite_frame(joined, OUT)[["id", "item", "total", "city"]].to_csv(OUT, index=False)
