"""The notes that hooks give an agent when it reads lines, edits them or ends its turn."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from greplica_git.check.undone import FixGuard, explain_commit
from greplica_git.code.workspace import Workspace
from greplica_git.git import trees
from greplica_git.history.blame.file_blame import BlameReader, Owners
from greplica_git.history.file_change import EditedFile
from greplica_git.render import undone_text as words
from greplica_git.render.note_text import Note
from greplica_git.retrieve import line_history
from greplica_git.retrieve.line_history import BlamedCommit
from greplica_git.schema.objects import digest
from greplica_git.schema.results import UndoneWork
from greplica_git.text.escaping import code, escape, shorten
from greplica_git.text.layout import count_lines, is_code
from greplica_git.text.paths import is_source

_MAX_ALARMS, _MAX_WRITTEN, _MAX_COMMITS, _MAX_TESTS = 3, 5, 3, 5
_MAX_FILES = 3  # Of one edit. Alarms are for all of them.
_MAX_UNCOMMITTED_FILES = 30
_MAX_QUOTE_CHARS = 260
_EDIT_WARNING = (
    "This edit undoes earlier work. Unless the user wants that, keep what the commit did."
)
_STOP_WARNING = (
    "These changes undo earlier work. Restore what each commit did and run its tests, or tell "
    "the user why it can go. This is said only once."
)


def on_reading(ws: Workspace, path: str, data: bytes, first: int, last: int | None) -> list[Note]:
    """Return notes on the written claims and notable commits for lines that were read."""
    origins, path = BlameReader(ws), _git_spelling(ws, path)
    numbers = range(max(1, first), min(last or 1 << 30, count_lines(data)) + 1)
    if not numbers:
        return []
    written = _claim_notes(ws, path, [numbers])
    found = line_history.blamed_commits(ws, origins, origins.quick_blame(path, data), numbers)
    best = [one for one in found if _is_notable(one)][: max(1, _MAX_COMMITS - len(written))]
    return [*written, *(_commit_note(path, one) for one in best)]


def on_editing(ws: Workspace, edits: list[tuple[str, bytes | None, bytes]]) -> list[Note]:
    """Return notes on edits given as (path, before, after), undone work first.

    `before` is None for an edit that is already made, which is compared with the committed file.
    """
    origins = BlameReader(ws)
    edits = [(_git_spelling(ws, path), before, after) for path, before, after in edits]
    changes = [
        EditedFile(
            path, (origins.blobs.committed(path) or b"") if before is None else before, after
        )
        for path, before, after in edits
    ]
    owners = {c.path: origins.quick_blame(c.path, c.before) for c in changes if c.edits and c.old}
    done = {path for path, before, _ in edits if before is None}

    def read(path: str) -> bytes | None:
        before = next((change.before for change in changes if change.path == path), None)
        return ws.tree.read(path) if before is None else before

    def uncommitted() -> Iterator[EditedFile]:
        """Yield the unstaged changes, since an earlier edit may hold code that was moved."""
        texts = {change.path: change.after for change in changes}
        for path in filter(is_source, trees.unstaged(ws.repo)[:_MAX_UNCOMMITTED_FILES]):
            now = texts.get(path) or ws.tree.read(path) or b""
            yield EditedFile(path, origins.blobs.committed(path) or b"", now)

    undone = FixGuard(ws, origins, "HEAD", read).undone(changes, owners, uncommitted())
    notes = [_alarm(found, changes) for found in undone[:_MAX_ALARMS]]
    for change in [change for change in changes if change.path in owners][:_MAX_FILES]:
        sides = [edit.new if change.path in done else edit.old for edit in change.edits]
        spans = [range(max(1, side.start + bool(side)), max(1, side.stop) + 1) for side in sides]
        notes += _claim_notes(ws, change.path, spans)
        touched = _touched_commits(ws, origins, change, owners[change.path])
        others = [
            one for one in touched if all(one.told.id != u["commit"] for u in undone[:_MAX_ALARMS])
        ]
        notes += [_commit_note(change.path, one, change) for one in others[:_MAX_COMMITS]]
    # An edit that left no trace, such as one back to HEAD's text, has still shown the file.
    for change in [c for c in changes if c.path in done and not c.edits][:_MAX_FILES]:
        notes += on_reading(ws, change.path, change.after, 1, None)
    return [*notes, *_added_name_notes(ws, changes)]


def on_stopping(ws: Workspace) -> list[Note]:
    """Return notes on the earlier work that the branch or its uncommitted edits undo."""
    if not (ws.settings.guard_on_stop and (head := ws.repo.head())):
        return []
    from greplica_git.check.guard import undone_by
    from greplica_git.check.undone import sort_by_severity
    from greplica_git.git.branches import fork_point
    from greplica_git.history.change_set import ChangeSet

    loose = {found["commit"]: found for found in undone_by(ChangeSet(ws, head))}
    default = ws.repo.default_branch()
    start = fork_point(ws.repo, default, head) if default else None
    whole = undone_by(ChangeSet(ws, start)) if start and start != head else []
    return [
        Note(
            found["commit"],
            _STOP_WARNING,
            _format_undone(found),
            lasting=found["commit"] not in loose,
        )
        for found in sort_by_severity(
            ({found["commit"]: found for found in whole} | loose).values()
        )
    ][: 2 * _MAX_ALARMS]


def _git_spelling(ws: Workspace, path: str) -> str:
    """Return git's spelling of a path. Ask history first: the working tree is slow to load."""
    with ws.store.read() as index:
        is_known = index.history.live_files_under(path, 1)
    return path if is_known else ws.tree.git_spelling(path)


def _is_notable(one: BlamedCommit) -> bool:
    """Return whether a commit is a fix or revert, or has a claim beyond a mined fact."""
    return one.told.is_guarded or any(
        claim.authored or claim.kind != "fact" for claim in one.claims
    )


def _touched_commits(
    ws: Workspace, origins: BlameReader, change: EditedFile, owners: Owners
) -> list[BlamedCommit]:
    """Return the notable commits whose lines a change removes or splits, fixes first."""
    numbers = [at + 1 for at in change.removed() if change.old_plain[at]]
    gaps = (edit.old.start for edit in change.edits if not edit.old and edit.old.start)
    numbers += [at for at in gaps if owners[at - 1 : at] == owners[at : at + 1]]
    found = [
        one
        for one in line_history.blamed_commits(ws, origins, owners, sorted(numbers))
        if _is_notable(one)
        or (
            one.told.kind
            and is_source(change.path)
            and any(is_code(change.old[n - 1]) for n in one.numbers)
        )
    ]
    return sorted(found, key=lambda one: (not one.told.is_guarded, -len(one.numbers)))


def _commit_note(path: str, one: BlamedCommit, change: EditedFile | None = None) -> Note:
    """Return a commit's note. Deleting its lines changes the key, so the note is repeated."""
    claims = [claim.text for claim in one.claims]
    text = claims[0] if claims and not one.told.is_guarded else explain_commit(one.told, claims)
    cut = [e.old for e in change.edits if not e.new] if change and one.told.kind else []
    gone = [change.old_plain[n - 1] for n in one.numbers if change and any(n - 1 in c for c in cut)]
    quote = escape(shorten(text, _MAX_QUOTE_CHARS))
    entry = f"- {line_history.format_lines(one.numbers)}: {one.label}\n  > {quote}"
    return Note(f"{one.told.id} {digest(repr(gone))}", _heading(path), entry)


def _alarm(found: UndoneWork, changes: list[EditedFile]) -> Note:
    before = next(change.before for change in changes if change.path == found["file"])
    key = digest(found["commit"], repr((found["lines"], len(before))))
    return Note(key, _EDIT_WARNING, _format_undone(found))


def _format_undone(found: UndoneWork) -> str:
    parts = [words.heading(found, code), f"> {escape(found['text'])}"]
    return "- " + "\n  ".join([*parts, *words.format_test_lines(found, code, _MAX_TESTS)])


def _claim_notes(ws: Workspace, path: str, spans: list[range]) -> list[Note]:
    """Return notes on written claims about the symbols at these lines, or the whole file."""
    with ws.store.read() as index:
        if not index.latest_time():
            return []
        places = [path, *map(str, PurePosixPath(path).parents)]
        is_known = index.history.live_files_under(path, 1) and not index.anchors.files_renamed_to(
            path
        )
        if is_known and not (
            index.anchors.on_paths(places, 1, authored=True) or index.anchors.unanchored(1)
        ):
            return []
    from greplica_git.render import context_text
    from greplica_git.retrieve.target import CodeTarget
    from greplica_git.retrieve.why import claims_on

    targets = [CodeTarget.from_lines(ws.tree, path, span.start, span[-1]) for span in spans]
    target = targets[0]._replace(names=[name for one in targets for name in one.names])
    ranked, _ = claims_on(ws, target, _MAX_WRITTEN, (), {}, authored=True)
    claims = [item["object"] for item in ranked if item["type"] == "claim"]
    return [
        Note(claim["id"], _heading(path), context_text.claim_entry(claim, 400)) for claim in claims
    ]


def _added_name_notes(ws: Workspace, changes: list[EditedFile]) -> Iterator[Note]:
    """Yield a note for each written rule or risk about a name that the changes add."""
    if not any(change.added() for change in changes):
        return
    from greplica_git.check.newly_used_names import claims_on_new_names

    binding = [
        one
        for one in claims_on_new_names(ws, changes)
        if one[0]["kind"] in ("requirement", "decision", "risk")
    ]
    for claim, name, _ in [one for one in binding if one[0]["authored"]][:_MAX_WRITTEN]:
        text = escape(shorten(claim["text"], 400))
        entry = f"- {code(name)}: {claim['kind']} {code(claim['id'])}\n  > {text}"
        yield Note(claim["id"], "This edit adds a name that memory has a rule about.", entry)


def _heading(path: str) -> str:
    return f"What is known of these lines of {code(path)}:"
