"""The choice of anchors for a decision, from its words and the edits around it."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from greplica_git.agents.events import line_hint
from greplica_git.code.syntax import resolve
from greplica_git.code.syntax.symbols import innermost
from greplica_git.code.tree import Tree
from greplica_git.decisions.transcripts.phrases import EVERYWHERE, REFUSAL, WORKFLOW
from greplica_git.schema.objects import MAX_ANCHORS, Anchor
from greplica_git.store.staging import DecisionCandidate, FileTouch
from greplica_git.text.gist import stems
from greplica_git.text.paths import is_generated, is_source
from greplica_git.text.words import plain

_TOKEN = re.compile(r"[\w./:-]*\w")
_CODE_NAME = re.compile(r"\w_\w|[a-z][A-Z]|\w(?:\.|::)\w|^[A-Z]{3}")
_INSTRUCTION_FILE = re.compile(r"(?:^|/)(?:AGENTS|CLAUDE|GEMINI|copilot-instructions)[\w.]*\.md$")
_MAX_HINTED_BYTES = 1 << 20


def anchors_for(candidate: DecisionCandidate, tree: Tree) -> list[Anchor] | None:
    """Return a candidate's anchors, or None for a rule about the whole repository.

    Symbols that the words or edits point to are preferred: a file anchor goes stale at every edit.
    """
    what = candidate["what"]
    tokens = [token.removeprefix("./") for token in _TOKEN.findall(what)]
    in_play = [*candidate["before"], *candidate["after"]]
    named = list(_named_files(tokens, in_play, tree))
    if candidate["gate"] == "request":  # "Add this to CLAUDE.md" is not about that file.
        named = [file for file in named if not _INSTRUCTION_FILE.search(file)]
    anchors = list(_named_symbols(tokens, what, named or [t["file"] for t in in_play], tree))
    is_workflow = WORKFLOW.search(plain(what))
    if is_workflow and _is_standing(candidate):
        return None  # The script that it says to run is not what it is about.
    if not anchors:
        if not named and (is_workflow or EVERYWHERE.search(plain(what))):
            return None
        files = named or [tree.git_spelling(file) for file in _likeliest_files(candidate, tree)]
        anchors = [_edited_symbol(file, in_play, what, tree) for file in files]
        if not named and _is_standing(candidate):
            words = set(stems(what))
            if not (anchors := [one for one in anchors if words.intersection(_anchor_stems(one))]):
                return None
    unique = {(anchor["file"], anchor.get("symbol")): anchor for anchor in anchors}
    return [anchor for anchor in unique.values() if _path_exists(anchor, tree)][:MAX_ANCHORS]


def _is_standing(candidate: DecisionCandidate) -> bool:
    """Return whether a candidate is a standing rule. "Never" in a refusal does not make it one."""
    opening = plain(candidate["what"]).split()[:4]
    if candidate["gate"] == "request" or "request" in candidate["tags"] or "always" in opening:
        return True
    refuses = "pushback" not in candidate["tags"] or REFUSAL.search(plain(candidate["quote"]))
    return "never" in opening and not refuses


def _anchor_stems(anchor: Anchor) -> list[str]:
    return stems(f"{PurePosixPath(anchor['file']).stem} {anchor.get('symbol', '')}")


def _named_files(tokens: list[str], in_play: list[FileTouch], tree: Tree) -> Iterator[str]:
    for token in filter(re.compile(r"\w[./]\w").search, tokens):
        for files in ({touch["file"] for touch in in_play}, tree.files()):
            fitting = [file for file in files if f"/{file}".endswith(f"/{token}")]
            if token in fitting or len(fitting) == 1:
                yield token if token in fitting else fitting[0]
                break
        else:
            if "/" in token and tree.is_dir(token):
                yield token


def _named_symbols(tokens: list[str], what: str, files: list[str], tree: Tree) -> Iterator[Anchor]:
    """Yield anchors for the symbols that a decision names. Only words written as code count."""
    for token in tokens:
        if _CODE_NAME.search(token) or f"`{token}" in what or f"{token}(" in what:
            for file in filter(is_source, files):
                if len(found := resolve(tree.symbols(file), token)) == 1:
                    yield {"file": file, "symbol": found[0]}
                    break


def _likeliest_files(candidate: DecisionCandidate, tree: Tree) -> list[str]:
    """Return the likeliest files: those edited before a correction, or after an agent's words."""
    before, after = (
        [t for t in touches if tree.blob(t["file"]) and _may_anchor(t["file"])]
        for touches in (candidate["before"], candidate["after"])
    )
    edited = [t["file"] for t in before if t["edited"]]
    then = [t["file"] for t in after]
    if candidate["by"] == "agent":
        return (then or edited)[:1]
    if again := [file for file in then if file in edited]:
        return again[:2]
    just_edited = [t["file"] for t in before if t["edited"] and candidate["turn"] - t["turn"] <= 1]
    if candidate["gate"] == "correction" and just_edited:
        return just_edited[:1] + then[:1]
    words = set(stems(candidate["what"]))
    read = [t["file"] for t in before if words.intersection(stems(t["file"].rpartition("/")[2]))]
    return (then or just_edited or read)[:1]


def _may_anchor(file: str) -> bool:
    """Return whether a file is neither generated nor instructions, where agents note rules."""
    return not (is_generated(file) or _INSTRUCTION_FILE.search(file))


def _edited_symbol(file: str, in_play: list[FileTouch], what: str, tree: Tree) -> Anchor:
    """Anchor to the symbol with most of the edited lines if one stands out, or else to the file."""
    hints = {hint for touch in in_play if touch["file"] == file for hint in touch["hints"]}
    data = tree.read(file) or b""
    # An ignored file's headings and names are private too.
    is_read = hints and len(data) <= _MAX_HINTED_BYTES and file in tree.files()
    symbols = tree.symbols(file) if is_read else {}
    lines = [line_hint(line) for line in data.decode(errors="replace").split("\n") if symbols]
    times = Counter(lines)
    edited = (n for n, hint in enumerate(lines, 1) if hint in hints and times[hint] == 1)
    votes = Counter(filter(None, innermost(symbols.values(), edited)))
    votes.update(found[0] for hint in hints if len(found := resolve(symbols, hint)) == 1)
    words = set(stems(what))
    fit = {name: (len(words.intersection(stems(name))), count) for name, count in votes.items()}
    best = max(sorted(fit), key=fit.__getitem__, default=None)
    if best and (fit[best][0] or 2 * votes[best] > votes.total()):
        return {"file": file, "symbol": best}
    return {"file": file}


def _path_exists(anchor: Anchor, tree: Tree) -> bool:
    """Return whether an anchor's path still exists. Its symbol was read from that same file."""
    return tree.version(anchor["file"]) is not None or tree.is_dir(anchor["file"])
