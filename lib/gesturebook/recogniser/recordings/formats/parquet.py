"""Parquet files, which are read as a CSV file with the same columns would be."""

from importlib.util import find_spec
from pathlib import Path

from gesturebook.common.errors import DataError
from gesturebook.recogniser.recordings.table import Table, as_table

MAX_CELLS = 50_000_000  # a small file can unpack to any size


def read(path: Path) -> list[Table]:
    if not find_spec("pyarrow"):
        raise DataError(
            path, 'Parquet needs pyarrow; in the checkout, run: pip install ".[parquet]"'
        )
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            if file.metadata.num_rows * file.metadata.num_columns > MAX_CELLS:
                raise DataError(path, f"has more than {MAX_CELLS:,} cells, the limit for one file")
            frame = file.read().to_pandas()
    except (pyarrow.ArrowException, OSError) as error:
        raise DataError(path, f"not a Parquet file, or a damaged one ({error})") from None
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    return [as_table(path, frame)]
