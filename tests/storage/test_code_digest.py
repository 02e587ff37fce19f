import pytest

from parc.storage.code_digest import code_digest

SOURCE = '''RATE = 1  # the rate's value

def name(x):
    text = """a

    # b"""
    return f"{x['#']} \\" # c" + text
'''


def digest_of(source, folder):
    (folder / "module.py").write_bytes(source.encode())
    return code_digest([folder / "module.py"])


@pytest.mark.parametrize(
    "old, new", [("  # the rate's value", ""), ("def", '# "why\n\n\ndef'), ("\n", "\r\n"), ("+ text", "+ text  # d")]
)
def test_comments_blank_lines_and_line_endings_do_not_count(tmp_path, old, new):
    assert digest_of(SOURCE.replace(old, new), tmp_path) == digest_of(SOURCE, tmp_path) == "3b60adf7dcc83df0"


@pytest.mark.parametrize(
    "old, new", [("= 1", "= 2"), ("# b", "# d"), ("# c", "# d"), ("a\n\n", "a\n"), ("    return", "return")]
)
def test_code_indentation_and_all_of_a_string_count(tmp_path, old, new):
    assert digest_of(SOURCE.replace(old, new), tmp_path) != digest_of(SOURCE, tmp_path)
