from parc.cli.codebook import read_descriptions
from parc.cli.destination import check_destination, destination


def test_a_codebook_may_have_a_long_path_with_a_comma(tmp_path):
    path = tmp_path / ("a" * 150) / ("b" * 150) / "labels, final.txt"
    path.parent.mkdir(parents=True)
    path.write_text("billing: About money\npraise\n")
    assert read_descriptions([str(path)], None) == {"billing": "About money", "praise": "praise"}


def test_a_list_may_be_too_long_for_a_files_name(tmp_path):
    labels = [f"label {number}" for number in range(900)]
    given = ",".join(labels)
    assert list(read_descriptions([given], None)) == labels

    output = tmp_path / "out.csv"
    output.write_text("old")
    check_destination(str(output), {"labels": [given]})
    with destination(str(output), [given]) as path:
        path.write_text("new")
    assert output.read_text() == "new"
