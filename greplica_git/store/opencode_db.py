"""Reading the sessions in OpenCode's database. Its other tables hold logins, and are never read."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from greplica_git.schema.objects import Json


def sessions(file: Path) -> list[tuple[Json, str]]:
    """Return each session as `opencode export` describes it, with a stamp of its last change."""
    query = """
        SELECT json_object('id', id, 'directory', directory, 'parentID', parent_id,
            'revert', json(iif(json_valid(revert), revert, NULL))), time_updated || ':' || (
            SELECT count(*) || ':' || total(time_updated) FROM message WHERE session_id = session.id
        ) FROM session ORDER BY time_created
    """
    return [(json.loads(info), stamp) for info, stamp in _rows(file, query)]


def messages(file: Path, session: str) -> list[Json]:
    """Return a session's messages, oldest first, as `info` and `parts`, without tool output."""
    query = """
        SELECT message.id, json_remove(message.data, '$.summary.diffs'),
            json_remove(part.data, '$.state.output', '$.state.attachments')
        FROM message LEFT JOIN part ON part.message_id = message.id AND json_valid(part.data)
        WHERE message.session_id = ? AND json_valid(message.data) AND message.data GLOB '{*'
        ORDER BY message.time_created, message.id, part.id
    """
    found: dict[str, Json] = {}
    for id, info, part in _rows(file, query, session):
        if id not in found:
            found[id] = {"info": json.loads(info) | {"id": id}, "parts": []}
        found[id]["parts"] += [json.loads(part)] if part else []
    return list(found.values())


def _rows(file: Path, query: str, *values: str) -> list[Any]:
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as db:
            db.text_factory = lambda data: data.decode(errors="replace")
            return db.execute(query, values).fetchall()
    except sqlite3.Error as error:
        raise OSError(str(error)) from error
