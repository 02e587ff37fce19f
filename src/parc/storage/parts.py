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
    key_buffers = [None, pa.py_buffer(keys.data)]
    columns = {
        "key": pa.FixedSizeBinaryArray.from_buffers(pa.binary(KEY.itemsize), len(keys), key_buffers),
        "value": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
    }
    pq.write_table(pa.table(columns), path, compression="none", use_dictionary=False, write_page_checksum=True)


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
    except (OSError, KeyError, ValueError, pa.ArrowException):
        remove_damaged(part)
        return None
