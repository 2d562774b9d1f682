"""The documents that still use a name or a path which a change takes away."""

from collections.abc import Iterator

from greplica_git.audit.docs import removals
from greplica_git.audit.docs.docs_audit import list_documents, mentions_in, removal_query
from greplica_git.audit.docs.mention_filter import MentionJudge
from greplica_git.audit.docs.presence import TreeNames
from greplica_git.code.names_in_tree import names_of
from greplica_git.code.workspace import Workspace
from greplica_git.history.change_set import ChangeSet, VersionPair
from greplica_git.schema.results import BrokenName
from greplica_git.text.paths import is_product, upwards


def broken(ws: Workspace, changes: ChangeSet) -> list[BrokenName]:
    """Their `commit` is None, since the change is taken whole."""
    after, pairs = changes.after, changes.versions
    if not (lost := {word for edit in pairs for word in _lost(edit, changes)}):
        return []
    texts = ((path, after.read(path) or b"") for path in list_documents(after, ws.excluded))
    at_risk = (path for path, data in texts if not lost.isdisjoint(names_of(data)))
    said = [mention for path in at_risk for mention in mentions_in(after, path)]
    gone = removals.find_in_change(None, pairs, removal_query(said))
    return MentionJudge(TreeNames(after), changes.before.head or "").broken(said, gone)


def _lost(edit: VersionPair, changes: ChangeSet) -> Iterator[bytes]:
    """Words that a document must have, for this file's edit to break it."""
    old, new = edit
    if not old:
        return
    if not new or new.path != old.path:
        for path in upwards(old.path):
            name = path.rpartition("/")[2].encode(errors="replace")
            yield from () if changes.after.is_dir(path) else names_of(name)
    if is_product(old.path) and (not new or new.blob != old.blob):
        names = old.symbols.keys() - (new.symbols.keys() if new else ())
        yield from (name.rpartition(".")[2].encode() for name in names)
