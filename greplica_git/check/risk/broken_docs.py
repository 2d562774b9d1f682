"""The documents that still use a name or a path which a change takes away."""

from collections.abc import Iterator

from greplica_git.audit.docs import removals
from greplica_git.audit.docs.docs_audit import list_documents, mentions_in, removal_query
from greplica_git.audit.docs.mention_filter import MentionJudge
from greplica_git.audit.docs.presence import TreeNames
from greplica_git.code.names_in_tree import names_of
from greplica_git.history.change_set import ChangeSet, VersionPair
from greplica_git.schema.results import BrokenName
from greplica_git.text.paths import is_product, upwards


def find_broken_docs(changes: ChangeSet) -> list[BrokenName]:
    """Return the mentions that a change breaks. `commit` is None, as the change is taken whole."""
    after, pairs = changes.after, changes.versions
    if not (lost := {word for pair in pairs for word in _lost_words(pair, changes)}):
        return []
    texts = ((path, after.read(path) or b"") for path in list_documents(after, changes.ws.excluded))
    at_risk = (path for path, data in texts if not lost.isdisjoint(names_of(data)))
    mentions = [mention for path in at_risk for mention in mentions_in(after, path)]
    gone = removals.find_in_change(None, pairs, removal_query(mentions))
    return MentionJudge(TreeNames(after), changes.before.head or "").broken(mentions, gone)


def _lost_words(pair: VersionPair, changes: ChangeSet) -> Iterator[bytes]:
    """Yield the words of which a document must have one, for this file's change to break it."""
    old, new = pair
    if not old:
        return
    if not new or new.path != old.path:
        for path in upwards(old.path):
            name = path.rpartition("/")[2].encode(errors="replace")
            yield from () if changes.after.is_dir(path) else names_of(name)
    if is_product(old.path) and (not new or new.blob != old.blob):
        names = old.symbols.keys() - (new.symbols.keys() if new else ())
        yield from (name.rpartition(".")[2].encode() for name in names)
