import shutil
import stat
import subprocess
import zipfile

import openpyxl
import pytest
from reviewing import LABELS, command, fill_workbook, workbook_rows, write_labelled

from parc.datasets.rows import as_typed
from parc.formats.file import TableFile
from parc.review.answers import read_answers
from parc.review.labelled import Labelled

URDU = "@someone کمرہ بہت گندا تھا۔"
AWKWARD = ["=SUM(A1)", "+255 700", "007", "<r>a & b</r>", 'a "b",\nc', "bell\x07", URDU, "😀 word " * 9000 + "end"]
TEXTS = [f"text number {at}." for at in range(60)]


@pytest.fixture(autouse=True)
def in_its_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def answers_of(path, pair=False):
    return as_typed(read_answers([TableFile(path)], pair))


def test_it_holds_only_the_sampled_texts_and_no_guess(tmp_path, capfd):
    labels = "billing,outage,praise"
    write_labelled(tmp_path / "out.csv", TEXTS, customer=["a secret"] * 60)
    printed = command(capfd, "review", "out.csv", "-o", "review.xlsx", "--rows", 10, "--labels", labels)
    assert "10 of 60 rows, 5 drawn at random and 5 chosen to teach" in printed and "warning" not in printed
    rows = workbook_rows("review.xlsx")
    with zipfile.ZipFile("review.xlsx") as archive:
        content = "".join(archive.read(name).decode() for name in archive.namelist())
    assert {text for text in TEXTS if text in content} == {row["text"] for row in rows} and "secret" not in content
    assert not any(cell in LABELS for row in rows for cell in row.values())

    write_labelled(tmp_path / "out.csv", TEXTS, prediction=["praise"] * 60, confidence=[0.5] * 60)
    command(capfd, "review", "out.csv", "-o", "again.xlsx", "--rows", 10, "--labels", labels)
    random = [[row for row in book if row["sample"] == "random"] for book in (rows, workbook_rows("again.xlsx"))]
    assert random[0] == random[1]


def test_the_drop_down_lists_a_large_codebook(tmp_path, capfd):
    labels = [f"food, drink {at}" for at in range(999)] + ["=1+1"]
    (tmp_path / "codebook.txt").write_text("".join(f"{label}: About {label}.\n" for label in labels))
    write_labelled(tmp_path / "out.csv", TEXTS[:5], prediction=labels[:5])
    command(capfd, "review", "out.csv", "-o", "review.xlsx", "--labels", "codebook.txt")
    book = openpyxl.load_workbook("review.xlsx")
    (drop_down,) = book.active.data_validations.dataValidation
    sheet, cells = drop_down.formula1.split("!")
    assert (drop_down.type, str(drop_down.sqref)) == ("list", "B2:B6")
    assert [(cell.value, cell.data_type) for (cell,) in book[sheet][cells]] == [(label, "s") for label in labels]
    assert book[sheet]["B2"].value == "About food, drink 0."


@pytest.mark.parametrize("program", ["openpyxl", "soffice"])
def test_texts_stay_text_and_come_back_whole(tmp_path, capfd, program):
    if program == "soffice" and not shutil.which(program):
        pytest.skip("needs LibreOffice on the PATH")
    labelled = Labelled(TableFile(write_labelled(tmp_path / "out.csv", AWKWARD)))
    command(capfd, "review", "out.csv", "-o", "review.xlsx")
    cells = [row[0] for row in openpyxl.load_workbook("review.xlsx").active.iter_rows(min_row=2)]
    assert {cell.data_type for cell in cells} == {"s"}
    assert [cell.value for cell in cells if cell.alignment.readingOrder == 2] == [URDU]
    path = fill_workbook(tmp_path / "review.xlsx", lambda text: "outage")
    if program == "soffice":
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        subprocess.run([program, profile, "--convert-to", "xlsx", "--outdir", "saved", path], check=True, timeout=120)
        path = tmp_path / "saved/review.xlsx"
    answers = answers_of(path)
    (rows,) = labelled.batches()
    assert dict(answers.select("key", "text").rows()) == dict(zip(rows["key"], AWKWARD, strict=True))
    assert answers.select("label", "sample", "drawn_from").unique().rows() == [("outage", "random", labelled.identity)]


def test_several_labels_take_a_column_each(tmp_path, capfd):
    write_labelled(
        tmp_path / "out.csv", ["one", "two", "three", "four"], prediction=["billing;outage", "", "praise", "billing"]
    )
    command(capfd, "review", "out.csv", "-o", "review.xlsx")
    given = {"one": ["billing", None, "praise"], "two": ["(none of these)"], "three": ["outage;praise"], "four": []}
    answers = answers_of(fill_workbook(tmp_path / "review.xlsx", given.get)).drop_nulls("label")
    assert dict(answers.select("text", "label").rows()) == {
        "one": "billing;praise",
        "two": "[]",
        "three": "outage;praise",
    }


def test_pairs_are_all_drawn_at_random(tmp_path, capfd):
    write_labelled(tmp_path / "out.csv", ["same"] * 60, text_b=TEXTS)
    assert "10 drawn at random and 0" in command(capfd, "review", "out.csv", "-o", "review.xlsx", "--rows", 10)
    answers = answers_of(fill_workbook(tmp_path / "review.xlsx", lambda text: "outage"), pair=True)
    assert answers["text_b"].n_unique() == answers["key"].n_unique() == 10


def test_answers_that_cannot_be_read_as_they_are_are_still_not_overwritten(tmp_path, capfd):
    write_labelled(tmp_path / "out.csv", TEXTS)
    command(capfd, "review", "out.csv", "-o", "twice.xlsx", "--rows", 10)
    book = openpyxl.load_workbook(fill_workbook(tmp_path / "twice.xlsx", lambda text: "outage"))
    book.copy_worksheet(book["Texts"])
    book.save(tmp_path / "twice.xlsx")
    (tmp_path / "windows.csv").write_text("text,label,parc_answers\ncafé,outage,1\n", "cp1252")
    for name in ("twice.xlsx", "windows.csv"):
        assert "holds a speaker's answers" in command(capfd, "summary", "out.csv", "-o", name, fails=True)


def test_earlier_answers_are_neither_asked_again_nor_overwritten(tmp_path, capfd):
    write_labelled(tmp_path / "out.csv", TEXTS).chmod(0o600)
    for _ in range(2):
        assert "only the 3 labels" in command(capfd, "review", "out.csv", "-o", "one.xlsx", "--rows", 30)
    assert stat.S_IMODE((tmp_path / "one.xlsx").stat().st_mode) == 0o600
    filled = fill_workbook(tmp_path / "one.xlsx", lambda text: "outage").read_bytes()
    assert "holds a speaker's answers" in command(capfd, "review", "out.csv", "-o", "one.xlsx", fails=True)
    labelling = "classify", "out.csv", "--labels", "a,b", "-o", "one.xlsx"
    assert "holds a speaker's answers" in command(capfd, *labelling, fails=True)
    assert (tmp_path / "one.xlsx").read_bytes() == filled
    command(capfd, "review", "out.csv", "-o", "two.xlsx", "--checked", "one.xlsx")
    assert sorted(row["text"] for name in ("one.xlsx", "two.xlsx") for row in workbook_rows(name)) == sorted(TEXTS)


@pytest.mark.parametrize(
    ("arguments", "columns", "message"),
    [
        ("-o review.csv", {}, "must end in .html or .xlsx"),
        ("--rows 5 --teach 6", {}, "--teach 6 is more"),
        ("--rows 0", {}, "--rows"),
        ("", {"checked": [True] * 60}, "nothing to ask"),
        ("", {"prediction": ["billing"] * 60}, "too few labels"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(tmp_path, capfd, arguments, columns, message):
    write_labelled(tmp_path / "out.csv", TEXTS, **columns)
    assert message in command(capfd, "review", "out.csv", *arguments.split(), fails=True)
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


def test_a_codebook_that_lacks_some_of_the_files_labels_is_pointed_out(tmp_path, capfd):
    write_labelled(tmp_path / "out.csv", TEXTS)
    assert "offered those too: outage, praise." in command(capfd, "review", "out.csv", "--labels", "billing,network")
    assert "warning" not in command(capfd, "review", "out.csv", "--labels", "Billing,outage,praise,network")
