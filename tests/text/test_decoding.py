"""Files that people write, as text."""

from greplica_git.text.decoding import read_text


def test_a_long_file_with_utf_16_appended_is_named_and_not_misread(caplog):
    data = b"- Keep amounts in cents.\n" * 1000 + "- Never round twice.\r\n".encode("utf-16-le")
    assert read_text("NOTES.md", data) == ""
    assert "NOTES.md is not UTF-8 text" in caplog.text
