"""Parquet files, read in their own types."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from parc.errors import ParcError
from parc.formats.file import TableFile
from parc.formats.table import CHUNK_ROWS, Chunk, Table

READ_OPTIONS = {"pre_buffer": False, "buffer_size": 1 << 20, "page_checksum_verification": True}


def open_parquet(file: TableFile) -> Table:
    def read() -> Iterator[Chunk]:
        start = 1
        with _opened(file) as parquet:
            for batch in parquet.iter_batches(CHUNK_ROWS):
                batch.validate(full=True)
                yield Chunk(range(start, start + len(batch)), batch.columns)
                start += len(batch)

    with _opened(file) as parquet:
        return Table(file, "parquet", parquet.schema_arrow.names, read, parquet.schema_arrow)


@contextmanager
def _opened(file: TableFile) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(file.path, **READ_OPTIONS) as parquet:
            yield parquet
    except PermissionError:
        raise
    except (pa.ArrowException, OSError, UnicodeError) as error:
        cause = " ".join(str(error).split())
        raise ParcError(f"{file.name} is not a readable Parquet file ({cause}). Export it again.") from None
