"""The search for claims, wherever anchored, that mention a name which a change starts to use."""

import re
from collections import Counter
from collections.abc import Iterator

from greplica_git.code.workspace import Workspace
from greplica_git.history.file_change import EditedFile
from greplica_git.schema.objects import StoredClaim
from greplica_git.text.layout import is_code
from greplica_git.text.paths import role
from greplica_git.text.words import STOP_WORDS, names_in

_NAME = rb"[A-Za-z_$][\w$]*(?:(?:\.|::|->)[A-Za-z_$][\w$]*)*"
_SEPARATOR = r"\.|::|->"
_PROHIBITION = r"(?i)\b(?:never|not|don't|avoid|no|instead of|rather than|ban\w*|forbid\w*)\b"
# A plain word is a name only where it is what must not be called.
_FORBIDDEN_CALL = _PROHIBITION + r" (?:\w+ )?(?:call|us|import|invok)(?:e|ing)? (\w+)"
_MAX_NAMES_SEARCHED = 5000


def claims_on_new_names(
    ws: Workspace, changes: list[EditedFile]
) -> Iterator[tuple[StoredClaim, str, str]]:
    """Yield `(claim, name, file)` for newly used names. A mined claim must forbid the name."""
    added = _added_names(changes)
    with ws.store.read() as index:
        plain = [name for name in added if not re.search(_SEPARATOR, name)][:_MAX_NAMES_SEARCHED]
        claims = index.objects.claims(index.search.naming(plain))
    for claim in claims.values():
        text = claim["text"]
        if not claim["authored"]:
            text = " ".join(re.findall(_PROHIBITION + r"((?: \S+){1,3})", text))
        names = names_in(text) + (re.findall(_FORBIDDEN_CALL, text) if claim["authored"] else [])
        if name := next((name for name in names if _normalize_name(name) in added), None):
            yield claim, name, added[_normalize_name(name)]


def _added_names(changes: list[EditedFile]) -> dict[str, str]:
    """Map each name that is used more than before to a file using it. `a.b.c` also gives `b.c`."""
    balance, files = Counter[str](), dict[str, str]()
    for change in changes:
        if role(change.path) in ("source", "test"):
            balance.subtract(_names(change.old[at] for at in change.removed()))
            for name in _names(change.new[at] for at in change.added()):
                balance[name] += 1
                files.setdefault(name, change.path)
    return {name: files[name] for name in +balance if name not in STOP_WORDS and name[2:]}


def _names(lines: Iterator[bytes]) -> Iterator[str]:
    code = (line for line in lines if is_code(line) or b"import" in line[:80].split())
    for found in re.findall(_NAME, b"\n".join(code)):
        parts = re.split(_SEPARATOR, found.decode())[:8]
        for start in range(len(parts)):
            yield from (".".join(parts[start:end]) for end in range(start + 1, len(parts) + 1))


def _normalize_name(name: str) -> str:
    return re.sub(_SEPARATOR, ".", name).lstrip(".@")
