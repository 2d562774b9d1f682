"""Keeping a run's payloads and transcript as fixtures, without the program's own words.

Of any text but a single word, only the story's lines stay, with statuses and the tags around it.
"""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.check.program import FIXED
from tests.programs import story

FIXTURES = Path(__file__).parents[2] / "fixtures" / "agents"
ROOT = "/srv/shop"
_SAID = (story.PROMPT, story.CORRECTION, f'"{story.CORRECTION}"', story.TEST_RUN, *story.REPLIES)
_OURS = {*FIXED.replace(*story.MEND).splitlines(), *FIXED.splitlines(), *story.MEND, *_SAID}
_STATUS = re.compile(
    r"(Exit [Cc]ode:?|Script) \w+|Output:|\*\*\* .*|@@|text\(+await tools.*|cat headers.py"
    r"|Stop hook feedback:|# AGENTS.md instructions.*"
)
_LONGEST = 4000  # Of a record. Larger ones describe the program's tools and prompts.
_TABLES = {
    "session": "id, parent_id, directory, revert, version, time_created, time_updated",
    "message": "id, session_id, time_created, time_updated, data",
    "part": "id, message_id, session_id, time_created, time_updated, data",
}


def record(program):
    def cleaned(value):
        if isinstance(value, dict):
            return {cleaned(key): cleaned(each) for key, each in value.items()}
        if isinstance(value, list):
            return [cleaned(each) for each in value]
        if not isinstance(value, str):
            return value
        for real, shown in ((program.repo.root, ROOT), (program.home.parent, "/srv")):
            for spell in (str, lambda path: re.sub(r"\W", "-", str(path))):
                value = value.replace(spell(real), spell(shown))
        value = value.replace(str(program.home.parents[1]), "/srv")
        return value if re.fullmatch(r"\S{0,160}", value) else _without_prose(value)

    def write(name, records):
        lines = (json.dumps(cleaned(one), ensure_ascii=False) for one in records)
        text = "".join(f"{line}\n" for line in lines if len(line) <= _LONGEST)
        assert str(program.home.parents[2]) not in text
        (FIXTURES / program.name).mkdir(parents=True, exist_ok=True)
        (FIXTURES / program.name / name).write_text(text, encoding="utf-8")

    write("payloads.jsonl", map(json.loads, program.payloads.read_text().splitlines()))
    file = max(program.home.glob(program.transcripts), key=lambda path: path.stat().st_size)
    if file.suffix == ".db":
        write("rows.jsonl", _rows(file))
    else:
        write("transcript.jsonl", map(json.loads, file.read_text().splitlines()))


def _without_prose(text):
    lines = (
        line if line in _OURS or line.lstrip("+-") in _OURS or _STATUS.fullmatch(line) else "…"
        for line in text.split("\n")
    )
    kept = re.sub(r"(?m)^…\n(?:…?\n)*(?=…)", "", "\n".join(lines))
    tag = re.match(r"<([a-z_-]+)[ >]", text)
    return f"<{tag[1]}>{kept}</{tag[1]}>" if tag and f"</{tag[1]}>" in text else kept


def _rows(file):
    with closing(sqlite3.connect(file)) as db:
        db.row_factory = sqlite3.Row
        for table, columns in _TABLES.items():
            for row in map(dict, db.execute(f"SELECT {columns} FROM {table}")):
                data = {"data": json.loads(row["data"])} if "data" in row else {}
                yield {"table": table, **row, **data}
