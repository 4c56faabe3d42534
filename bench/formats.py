"""Compares what Rubric reads and writes with pyreadstat, pandas and CDISC's schema.

Usage: formats.py RUBRIC DATA_FOLDER
"""

import datetime
import json
import os
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jsonschema
import pandas
import pyreadstat

STUDIES = ["cdiscpilot01", "cdisc01", "sas-cst-demo", "phuse-statin", "dataset-json"]
FORMATS = ["csv", "xlsx", "xpt", "json", "ndjson", "dsjc", "parquet"]

Rows = list[list[Any]]
Command = Callable[..., None]


def plain(value: Any) -> str | float:
    """Returns a value in a form that is the same whichever reader gave it."""
    if isinstance(value, (datetime.date, datetime.time)) and not pandas.isna(value):
        return value.isoformat()
    if isinstance(value, str):
        return value
    return "" if pandas.isna(value) else float(value)


def same(a: Any, b: Any) -> bool:
    a, b = plain(a), plain(b)
    if isinstance(a, str) != isinstance(b, str) and "" not in (a, b):
        return float(a) == float(b)
    return bool(a == b)


def compare(what: object, want: Rows, got: Rows) -> int:
    """Stops at the first difference between two lists of rows."""
    if len(want) != len(got):
        sys.exit(f"{what}: {len(got)} rows, not {len(want)}")
    for number, (a, b) in enumerate(zip(want, got, strict=True), 1):
        for column, (x, y) in enumerate(zip(a, b, strict=True), 1):
            if not same(x, y):
                sys.exit(f"{what}, row {number}, column {column}: {y!r}, not {x!r}")
    return sum(len(row) for row in want)


def rows(frame: Any) -> Rows:
    return [list(row) for row in frame.astype(object).to_numpy()]


def read(path: Path, schema: Any = None) -> tuple[Any, Any]:
    """Returns a file as a data frame, with its labels where the reader gives them."""
    if path.suffix in (".json", ".ndjson", ".dsjc"):
        content = path.read_bytes()
        if path.suffix == ".json":
            document = json.loads(content)
        else:
            lines = (zlib.decompress(content) if path.suffix == ".dsjc" else content).splitlines()
            document = json.loads(lines[0]) | {"rows": [json.loads(line) for line in lines[1:]]}
        jsonschema.validate(document, schema)
        labels = {c["name"]: c["label"] for c in document["columns"]}
        return pandas.DataFrame(document["rows"], columns=list(labels)), labels
    if path.suffix == ".csv":
        return pandas.read_csv(path, dtype=str, keep_default_na=False), None
    if path.suffix == ".xlsx":
        return pandas.read_excel(path, dtype=object, keep_default_na=False), None
    if path.suffix == ".parquet":
        return pandas.read_parquet(path), None
    reader = pyreadstat.read_sas7bdat if path.suffix == ".sas7bdat" else pyreadstat.read_xport
    frame, meta = reader(str(path))
    return frame, meta.column_names_to_labels


def check_reading(rubric: Command, data: Path, work: Path) -> None:
    files = sorted([*data.rglob("*.xpt*"), *data.rglob("*.sas7bdat")])
    cells = 0
    for path in files:
        want, _ = read(path)
        rubric("code", path, "--dict", "meddra", "--column", want.columns[0], "--out", work / "read.csv")
        got, _ = read(work / "read.csv")
        cells += compare(path, rows(want), rows(got[want.columns]))
    print(f"Read {len(files)} SAS files as pyreadstat does: {cells} cells.")


def check_kept(pooled: Any, labels: dict[str, str], source: Path) -> None:
    """Requires a study's values and labels in a pool, in their own columns or the companions."""
    want, want_labels = read(source)
    want = want.rename(columns={"Unnamed: 0": "VAR1"})
    names = [name + "_ORIG" if name + "_ORIG" in pooled else name for name in want.columns]
    own = pooled[pooled["rubric_study"] == source.parent.name]
    names = [name if name in pooled else next(n for n in pooled if n.startswith("VAR")) for name in names]
    compare(source, rows(want), rows(own[names]))
    if want_labels and not all(labels[name] for name, label in zip(names, want_labels.values(), strict=True) if label):
        sys.exit(f"{source}: a label was lost")


def check_writing(rubric: Command, data: Path, work: Path) -> None:
    schema = json.loads((data / "studies/dataset-json/schema/dataset.schema.json").read_text())
    folders = [data / "studies" / study for study in STUDIES]
    rubric("deliver", *folders)
    for extension in FORMATS:
        rubric("export", *STUDIES, "--out", work, "--format", extension)
    for domain in ["cm", "ae", "mh"]:
        pooled, labels = read(work / f"{domain}.json", schema)
        for folder in folders:
            for source in [*folder.glob(f"{domain}.xpt"), *folder.glob(f"{domain}.csv")]:
                check_kept(pooled, labels, source)
        for extension in FORMATS:
            path = work / f"{domain}.{extension}"
            compare(path.name, rows(pooled), rows(read(path, schema)[0]))
        print(f"Pooled {domain}: {len(pooled)} rows of {len(labels)} columns, equal in {', '.join(FORMATS)}.")


def main() -> None:
    program, data = sys.argv[1], Path(sys.argv[2])
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        work.chmod(0o755)  # as root, Postgres runs as another user
        settings = {"RUBRIC_DATA_DIR": str(work / "data"), "DATABASE_URL": "", "RUBRIC_EMBEDDING_MODEL": "none"}

        def rubric(*arguments: str | Path) -> None:
            done = subprocess.run([program, *arguments], env=os.environ | settings, capture_output=True, text=True, check=False)
            if done.returncode:
                sys.exit(done.stderr)

        rubric("dict", "import", "atc", data / "atc/atc-2026.csv")
        rubric("dict", "import", "meddra", data / "meddra/open-subset")
        check_reading(rubric, data, work)
        check_writing(rubric, data, work)


if __name__ == "__main__":
    main()
