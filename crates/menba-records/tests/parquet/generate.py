"""Writes the Parquet files beside this script, so that tests read another library's output.

Needs pyarrow. The values that tests expect are stated in `../it/parquet.rs`.
"""

import datetime as dt
import uuid
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent


def types() -> pa.Table:
    moment = dt.datetime.fromisoformat("2024-02-29T13:04:05.250")
    values = {
        "bool": (True, pa.bool_()),
        "int8": (-7, pa.int8()),
        "uint32": (2**32 - 1, pa.uint32()),
        "uint64": (2**64 - 1, pa.uint64()),
        "float": (0.1, pa.float32()),
        "double": (7.0, pa.float64()),
        "half": (1.5, pa.float16()),
        "nan": (float("nan"), pa.float64()),
        "decimal": (Decimal("-0.050"), pa.decimal128(9, 3)),
        "wide": (Decimal("1" + "0" * 45), pa.decimal256(50, 0)),
        "string": ('İ "x"\n', pa.string()),
        "binary": (b"\xffhidden", pa.binary()),
        "uuid": (uuid.UUID(int=1).bytes, pa.uuid()),
        "date": (dt.date(9999, 12, 31), pa.date32()),
        "time": (moment.time(), pa.time64("us")),
        "local": (moment, pa.timestamp("ns")),
        "utc": (moment, pa.timestamp("ms", "UTC")),
    }
    return pa.table({name: pa.array([value, None], kind) for name, (value, kind) in values.items()})


def nested() -> pa.Table:
    person = pa.struct([("name", pa.string()), ("langs", pa.list_(pa.string()))])
    return pa.table(
        {
            "id": ["a", "b", "c", "d"],
            "tags": [["x", None, "y"], [], None, ["z"]],
            "meta": pa.array([{"name": "n1", "langs": ["tr"]}, None, {}, {"langs": []}], person),
            "grid": [[[1, 2], [], None, [3]], None, [[]], []],
            "people": pa.array(
                [[{"name": "p", "langs": ["en", "de"]}, None], [], None, [{}]],
                pa.list_(person),
            ),
            "counts": pa.array(
                [[(1, 10), (2, None)], [], None, [(3, 30)]],
                pa.map_(pa.int32(), pa.int64()),
            ),
        }
    )


def numbered(count: int) -> pa.Table:
    rows = range(1, count + 1)
    return pa.table(
        {
            "id": [f"key-{row:04}" for row in rows],
            "list": [[row] * (row % 3) for row in rows],
        }
    )


def main() -> None:
    pq.write_table(types(), HERE / "types.parquet")
    pq.write_table(
        types().select(["local"]),
        HERE / "int96.parquet",
        use_deprecated_int96_timestamps=True,
    )
    pq.write_table(nested(), HERE / "nested.parquet")
    pq.write_table(numbered(30), HERE / "plain.parquet", compression="none", row_group_size=10)
    pq.write_table(
        numbered(5),
        HERE / "codecs.parquet",
        compression={"id": "gzip", "list.list.element": "lz4"},
    )
    pq.write_table(
        numbered(2500),
        HERE / "pages.parquet",
        compression="zstd",
        row_group_size=2300,
        data_page_size=4096,
        write_batch_size=100,
        data_page_version="2.0",
        use_dictionary=False,
    )


if __name__ == "__main__":
    main()
