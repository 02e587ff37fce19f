"""Run the golden tests and, if they pass, record that the code as it stands gives their outputs."""

import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent
GOLDEN = [TESTS / "models/test_golden.py", TESTS / "training/test_golden_training.py"]


def main():
    sys.path[:0] = [str(TESTS.parent / "src")]  # this checkout, whichever is installed
    from parc.models import numerics

    # They make their own models, so that they run even while the rest of the package does not import.
    if pytest.main(["--quiet", "--noconftest", *map(str, GOLDEN)]):
        sys.exit("Nothing was recorded. If outputs were meant to move, see the head of the test file that failed.")
    path = Path(numerics.__file__)
    source = path.read_text("utf-8")
    for code, recorded in numerics.RECORDED.items():
        source = source.replace(f'"{code}": "{recorded}"', f'"{code}": "{numerics.current_digest(code)}"')
    path.write_text(source, "utf-8")
    print(f"Recorded in {path}.")


if __name__ == "__main__":
    main()
