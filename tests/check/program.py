"""The texts of the guard's tests."""

GUARD = """\
        if not line.strip() or ":" not in line:
            continue
"""
FIXED = f"""\
def parse(text):
    headers = {{}}
    for line in text.splitlines():
{GUARD}\
        name, value = line.split(":", 1)
        headers[name.lower()] = value.strip()
    return headers


def render(headers):
    pairs = sorted(headers.items())
    return "".join(f"{{name}}: {{value}}" for name, value in pairs)
"""
BEFORE = FIXED.replace(GUARD, "")
FIX = "Skip lines that have no colon\n\nSome proxies send a blank line first.\n\nFixes #41"
TESTS = 'def test_plain():\n    assert parse("A: b") == {"a": "b"}\n'
TEST = '\n\ndef test_blank_line():\n    assert parse("\\nA: b") == {"a": "b"}\n'
ITS_TEST = {"file": "tests/test_headers.py", "symbol": "test_blank_line"}


def owners(memory, path):
    """Each line's commit, by `why`."""
    runs = memory.why(f"{path}:1-99999")["lines"]
    return [run["commit"] for run in runs for _ in range(run["first"], run["last"] + 1)]
