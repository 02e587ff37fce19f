"""What a file's first bytes say that it is, whatever its name."""

import re

from parc.errors import ParcError
from parc.formats.file import TableFile

SAVE_AS = "Save it as CSV, TSV, JSON Lines, Parquet or xlsx."
SIGNATURES = {
    rb"\x1f\x8b": "is compressed with gzip. Unpack it first.",
    rb"BZh[1-9]1AY&SY": "is compressed with bzip2. Unpack it first.",
    rb"\xfd7zXZ\x00": "is compressed with xz. Unpack it first.",
    rb"\x28\xb5\x2f\xfd": "is compressed with zstd. Unpack it first.",
    rb"PK\x03\x04": "is an xlsx workbook or a zip archive. Give a workbook the suffix .xlsx, or unpack an archive.",
    rb"PAR1\x15": "is a Parquet file. Give it the suffix .parquet.",
    rb"\xd0\xcf\x11\xe0": f"is an old Office file, or one with a password. {SAVE_AS}",
    rb"%PDF-\d": f"is a PDF. {SAVE_AS}",
}


def check_is_text(file: TableFile) -> None:
    with file.path.open("rb") as stream:
        start = stream.read(16)
    for signature, fault in SIGNATURES.items():
        if re.match(signature, start):
            raise ParcError(f"{file.name} {fault}")
