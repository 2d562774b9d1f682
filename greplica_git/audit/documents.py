"""The audit of documents and claims for names and paths that the repository no longer has."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from greplica_git.audit import removals
from greplica_git.audit.judging import Judge
from greplica_git.audit.mentions import Mention, mentions
from greplica_git.audit.passages import is_document, of_latest_versions
from greplica_git.audit.presence import Present
from greplica_git.audit.removals import Edit, Removal, Wanted
from greplica_git.code.tree import CommitTree, Tree
from greplica_git.errors import GreplicaError
from greplica_git.git import trees
from greplica_git.schema.results import DocsAudit
from greplica_git.text.blocks import without_ours
from greplica_git.text.decoding import read_text
from greplica_git.workspace import Workspace

MAX_BYTES = 2 << 20


def audit(ws: Workspace, paths: Sequence[str], since: str | None) -> DocsAudit:
    """Audit the working tree's documents. `paths` are files and folders, relative to the root."""
    tree, head = ws.tree, ws.repo.head()
    start = None if since is None else ws.repo.commit(since) if "\0" not in since else None
    if since is not None and not start and (head or since != "HEAD"):
        raise GreplicaError(f"there is no commit {since}; give a commit, a branch or a tag")
    files = _chosen(tree, paths, documents(tree, ws.excluded))
    said = [mention for file in files for mention in mentions_in(tree, file)]
    in_claims = [] if paths else list(_of_claims(ws))
    report: DocsAudit = {"checked": len(files), "broken": [], "claims": [], "skipped": []}
    if not head:
        return report
    present = Present(tree)
    judge = Judge(present, start or head)
    said, in_claims = present.lacking(said), present.lacking(in_claims)
    pending = edits(CommitTree(ws.repo, ws.cache_file, head), tree) if said or in_claims else []

    def search(wanted: Wanted, after: str | None = None) -> dict[str, Removal]:
        found = removals.in_change(None, pending, wanted)
        rest = Wanted(wanted.names - found.keys(), wanted.paths - found.keys())
        return removals.in_history(tree, head, rest, after) | found

    if start:  # What was removed since then, and whatever a document changed since then names.
        changed = {change.path for change in trees.since(ws.repo, start, None)}
        changed.update(trees.untracked(ws.repo))
        gone = search(wanted_by([*said, *in_claims]), start)
        older = search(wanted_by(m for m in said if m.file in changed))
        report["broken"] = [
            *judge.broken([m for m in said if m.file not in changed], gone),
            *judge.broken([m for m in said if m.file in changed], older),
        ]
        report["broken"].sort(key=lambda found: (found["file"], found["line"]))
    else:
        gone = search(wanted_by([*said, *in_claims]))
        report["broken"] = judge.broken(said, gone)
    report["claims"] = [
        {"claim_id": mention.claim, "name": one["name"], "commit": one["commit"], "now": one["now"]}
        for mention in in_claims
        for one in judge.broken([mention], gone)
    ]
    return report


def mentions_in(tree: Tree, file: str) -> list[Mention]:
    """Return the names and paths that a document uses, or none if reading it fails."""
    with tree.skips.guard(file, "reading the document", tree.blob(file) or ""):
        data = without_ours(tree.read(file) or b"")
        return list(mentions(file, read_text(file, data))) if len(data) <= MAX_BYTES else []
    return []


def edits(before: Tree, after: Tree) -> list[Edit]:
    """Return the files that differ between a commit and another commit or the working tree."""
    until = after.head if after.committed else None
    changes = trees.since(before.repo, before.head or "", until, renames=True)
    found = [Edit(before.version(c.source), after.version(c.path)) for c in changes]
    new = [
        Edit(None, after.version(path)) for path in ([] if until else trees.untracked(after.repo))
    ]
    # Git knows a move only once it is staged.
    arrived = {edit.after.blob: edit.after for edit in new if edit.after} if found else {}
    moved = [
        Edit(old, now or arrived.get(old.blob)) if old else Edit(old, now) for old, now in found
    ]
    return moved + new


def wanted_by(said: Iterable[Mention]) -> Wanted:
    wanted = Wanted(set(), set())
    for mention in said:
        (wanted.paths if mention.is_path else wanted.names).update(mention.readings)
    return wanted


def documents(tree: Tree, excluded: Callable[[str], bool]) -> list[str]:
    """List the documents to audit, except symlinks, which would repeat their targets' findings."""
    found = [path for path in tree.files() if is_document(path) and not excluded(path)]
    return [path for path in of_latest_versions(found) if not (tree.repo.root / path).is_symlink()]


def _chosen(tree: Tree, paths: Sequence[str], every: list[str]) -> list[str]:
    """Return the documents under `paths`. A file given by name is included whatever its type."""
    if not paths:
        return every
    chosen = set()
    for path in paths:
        if tree.version(path):
            chosen.add(path)
        elif tree.is_dir(path):
            chosen.update(d for d in every if path == "." or d.startswith(f"{path}/"))
        else:
            raise GreplicaError(f"there is no file or folder {path}; give its path from the root")
    return sorted(chosen)


def _of_claims(ws: Workspace) -> Iterator[Mention]:
    """Yield the mentions in written claims. The ingest checks the names in mined claims itself."""
    if not ws.store.exists():
        return
    with ws.store.read() as index:
        claims = index.objects.written()
    for claim in claims:
        for mention in mentions("", claim["text"]):
            yield mention._replace(claim=claim["id"])
