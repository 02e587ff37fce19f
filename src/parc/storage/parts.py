"""One file of the vector cache: keys and their vectors, in Parquet.

Parquet's own checksums guard it, page by page, so that the keys can be read without the vectors.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from parc.storage.cache_folder import remove_damaged

KEY = np.dtype("S16")


def save_part(keys: np.ndarray, vectors: np.ndarray, path: Path) -> None:
    columns = [
        _as_arrow(keys, pa.binary(KEY.itemsize)),
        pa.FixedSizeListArray.from_arrays(_as_arrow(vectors, pa.from_numpy_dtype(vectors.dtype)), vectors.shape[1]),
    ]
    table = pa.Table.from_arrays(columns, ["key", "value"])
    pq.write_table(table, path, compression="none", use_dictionary=False, write_page_checksum=True)


def _as_arrow(values: np.ndarray, kind: pa.DataType) -> pa.Array:
    """`pa.array` would spend a third of a second on importing pandas."""
    return pa.Array.from_buffers(kind, values.size, [None, pa.py_buffer(values.ravel().data)])


def read_keys(part: Path) -> np.ndarray | None:
    """None if the part is damaged, in which case it is deleted."""
    column = _read(part, "key")
    if column is None:
        return None
    return np.frombuffer(column.buffers()[1], KEY, len(column))


def read_vectors(part: Path) -> np.ndarray | None:
    """None if the part is damaged, in which case it is deleted."""
    column = _read(part, "value")
    if column is None:
        return None
    values = column.values  # whose own `to_numpy` would spend a tenth of a second on importing pandas
    return np.from_dlpack(values).reshape(len(column), -1)


def _read(part: Path, column: str) -> pa.Array | None:
    try:
        with pq.ParquetFile(part, page_checksum_verification=True) as file:
            values = file.read([column])[column].combine_chunks()
            if len(values) != file.metadata.num_rows or values.null_count:  # checksums cover only the pages
                raise ValueError(part)
            return values
    except OSError, KeyError, ValueError, pa.ArrowException:
        remove_damaged(part)
        return None
