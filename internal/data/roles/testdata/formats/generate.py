"""Write the files in this folder, from invented numbers, with each format's usual writer.

Needs pandas, pyarrow, openpyxl, SciPy and plink1.9.
"""

import datetime
import decimal
import os
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.io
import scipy.sparse

RANDOM = np.random.default_rng(1)
SAMPLES = pd.Index([f"s{i}" for i in range(1, 8)], name="sample")
GENES = [f"g{j}" for j in range(1, 10)]


def write_lines(name: str, lines: list[str]) -> None:
    Path(name).write_text("\n".join(lines) + "\n")


def same_table() -> None:
    """table.* hold the same numbers, and genes.* their transpose."""
    x = np.where(RANDOM.random((7, 9)) < 0.6, RANDOM.normal(size=(7, 9)).round(13), 0)
    table = pd.DataFrame(x, SAMPLES, GENES)
    pd.DataFrame({"y": RANDOM.normal(size=7).round(3)}, SAMPLES).to_csv("y.csv")
    table.to_csv("table.csv")
    table.to_excel("table.xlsx")
    table.to_parquet("table.parquet")
    table.T.to_excel("genes.xlsx")
    table.T.to_parquet("genes.parquet")
    scipy.io.mmwrite("table.mtx", scipy.sparse.coo_array(x))
    scipy.io.mmwrite("table.dense.mtx", x)
    scipy.io.mmwrite("genes.mtx", scipy.sparse.coo_array(x.T))
    for form in "csr", "csc", "coo":
        scipy.sparse.save_npz(f"table.{form}.npz", scipy.sparse.coo_array(x).asformat(form))
    scipy.sparse.save_npz("genes.npz", scipy.sparse.csr_matrix(x.T), compressed=False)
    scipy.sparse.save_npz("diagonal.npz", scipy.sparse.eye_array(2))
    text_formats(table)


def text_formats(table: pd.DataFrame) -> None:
    """These follow their specifications."""
    rows = table.to_numpy().tolist()
    header = ["@relation table", *(f"@attribute {gene} numeric" for gene in GENES), "@data"]
    write_lines("table.arff", header + [",".join(map(str, row)) for row in rows])
    pairs = [", ".join(f"{j} {value}" for j, value in enumerate(row) if value) for row in rows]
    write_lines("table.sparse.arff", header + ["{" + row + "}" for row in pairs])
    genes = table.T
    series = genes.to_csv(sep="\t", index_label="ID_REF", quoting=2).splitlines()
    begin, end = "!series_matrix_table_begin", "!series_matrix_table_end"
    write_lines("genes.series.txt", ['!Series_title\t"An invented study"', "", begin, *series, end])
    genes.insert(0, "Description", "na")
    write_lines(
        "genes.gct", ["#1.2", "9\t7", *genes.to_csv(sep="\t", index_label="Name").splitlines()]
    )


def parquet_types() -> None:
    day = datetime.datetime.fromisoformat("2024-02-29 12:30:00")
    table = pa.table(
        {
            "i8": pa.array([-1, 2, None], pa.int8()),
            "u32": pa.array([4_000_000_000, 0, 1], pa.uint32()),
            "f16": np.array([0.5, -2, 3], np.float16),
            "f32": pa.array([0.25, None, 8], pa.float32()),
            "flag": [True, None, False],
            "list": [[1, 2], [], [3]],
            "record": [{"a": 1, "b": 2}] * 3,
            "money": [decimal.Decimal(text) for text in ("-1.10", "0.07", "300.00")],
            "barcode": [2**53 + 1, 2**53 + 3, 7],
            "kind": pa.array(["tumour", "normal", "tumour"]).dictionary_encode(),
            "note": ["é", None, "007"],
            "day": [day.date()] * 3,
            "moment": [day] * 3,
        }
    )
    for codec in "none", "snappy", "gzip", "brotli", "zstd", "lz4":
        pq.write_table(
            table,
            f"types.{codec}.parquet",
            compression=codec,
            store_schema=False,
            write_statistics=False,
        )
    pq.write_table(
        table,
        "types.v2.parquet",
        data_page_version="2.0",
        use_dictionary=False,
        column_encoding={
            "i8": "DELTA_BINARY_PACKED",
            "f32": "BYTE_STREAM_SPLIT",
            "note": "DELTA_LENGTH_BYTE_ARRAY",
        },
        row_group_size=2,
        use_deprecated_int96_timestamps=True,
        write_page_checksum=True,
        store_schema=False,
    )
    pd.DataFrame({"a": [1.5, 2, 3]}, pd.RangeIndex(105, 100, -2, name="plot")).to_parquet(
        "range.parquet"
    )
    i = np.arange(1000)
    long = pd.DataFrame({"a": np.where(i % 7 == 0, np.nan, i % 37), "b": i // 300})
    long.to_parquet("long.parquet", row_group_size=600, data_page_size=64, write_batch_size=100)


def parquet_indexes() -> None:
    values = {"a": [1.5, 2.5, 3.5]}
    pd.DataFrame(values).to_parquet("counted.parquet")
    pd.DataFrame({"y": [9, 7, 8]}, [2, 0, 1]).to_parquet("shuffled.parquet")
    levels = pd.MultiIndex.from_tuples([(5, 0), (5, 30), (6, 0)], names=["animal", "day"])
    pd.DataFrame(values, levels).to_parquet("levels.parquet")


def parquet_strings() -> None:
    """The names fill several blocks of lengths. The batches are a factor, as R writes one."""
    table = pa.table(
        {
            "name": [f"plot-{i * i}" if i % 7 else None for i in range(300)],
            "batch": pa.array([str(1 + i % 3) for i in range(300)]).dictionary_encode(),
            "a": np.arange(300) / 2,
        }
    )
    pq.write_table(
        table.replace_schema_metadata({"remark": "absent"}),
        "prefixed.parquet",
        use_dictionary=["batch"],
        column_encoding={"name": "DELTA_BYTE_ARRAY"},
        data_page_version="2.0",
    )


def workbook() -> None:
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Run 1")
    sheet["B2"] = "An invented trial"
    rows: list[list[object]] = [
        ["plot", "sown", "share", "mass\n(g)", "treated", "y"],
        ["p1", datetime.date(2024, 2, 29), 0.12345, 1.232, True, 3],
        ["p2", datetime.date(2024, 3, 1), 0.5, 914, False, "4.5"],
    ]
    for i, row in enumerate(rows):
        for j, value in enumerate(row):
            sheet.cell(4 + i, 2 + j, value)
    for i in 5, 6:
        sheet[f"D{i}"].number_format = "0%"
        sheet[f"E{i}"].number_format = '[Red]0.0 "days"'
    for name, cell in ("Errors", "#DIV/0!"), ("Commas", "1,234"):
        other = book.create_sheet(name)
        for cells in ["a", "b"], [], [1, 2], [3, cell]:
            other.append(cells)
    book.save("trial.xlsx")


def plink(*arguments: str) -> None:
    subprocess.run(["plink1.9", "--silent", "--memory", "256", *arguments], check=True)


def genotypes() -> None:
    """swapped.* have the variants in reverse, and count the other allele of every second one."""
    calls = RANDOM.choice(["A A", "A G", "G G"], (7, 9))
    write_lines(
        "made.ped",
        [f"f{i} {name} 0 0 1 {1 + i % 2} {' '.join(calls[i])}" for i, name in enumerate(SAMPLES)],
    )
    write_lines("made.map", [f"1 rs{j} 0 {100 + j}" for j in range(9)])
    plink("--file", "made", "--make-bed", "--out", "genotypes")
    plink("--bfile", "genotypes", "--recode", "A", "--out", "genotypes")
    variants = [line.split() for line in Path("genotypes.bim").read_text().splitlines()]
    write_lines("made.alleles", [f"{v[1]} {v[4 + j % 2]}" for j, v in enumerate(variants)])
    write_lines("made.map", [f"1 rs{j} 0 {100 - j}" for j in range(9)])
    plink("--file", "made", "--a1-allele", "made.alleles", "--make-bed", "--out", "swapped")
    for path in [*Path().glob("made.*"), *Path().glob("*.log")]:
        path.unlink()


os.chdir(Path(__file__).parent)
same_table()
parquet_types()
parquet_indexes()
parquet_strings()
workbook()
genotypes()
