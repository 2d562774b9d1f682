"""Names and paths that documents and claims use, which the repository had and no longer has."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from greplica_git.audit import removals
from greplica_git.audit.mentions import Mention, is_document, mentions, readings
from greplica_git.audit.removals import Edit, Removal, Wanted
from greplica_git.code.names import MAX_FILE_BYTES, is_code_or_settings, names_of
from greplica_git.code.tree import CommitTree, Tree, folders_of
from greplica_git.errors import GreplicaError
from greplica_git.git import trees
from greplica_git.schema.results import BrokenName, DocsAudit
from greplica_git.text.paths import is_product, is_source, is_test
from greplica_git.workspace import Workspace

_COMMENT_LINE = re.compile(rb"(?m)^[ \t]*(?://|/\*|\* |# ).*")


def audit(ws: Workspace, paths: Sequence[str], since: str | None) -> DocsAudit:
    """Of the working tree. `paths` are files and folders, from the repository's root."""
    tree, head = ws.tree, ws.repo.head()
    start = None if since is None else ws.repo.commit(since) if "\0" not in since else None
    if since is not None and not start:
        raise GreplicaError(f"there is no commit {since}; give a commit, a branch or a tag")
    files = _chosen(tree, paths, documents(tree, ws.excluded))
    said = [mention for file in files for mention in mentions_in(tree, file)]
    in_claims = [] if paths else list(_of_claims(ws))
    report: DocsAudit = {"checked": len(files), "broken": [], "claims": [], "skipped": []}
    if not head:
        return report
    present = Present(tree)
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
            *present.broken([m for m in said if m.file not in changed], gone),
            *present.broken([m for m in said if m.file in changed], older),
        ]
        report["broken"].sort(key=lambda found: (found["file"], found["line"]))
    else:
        gone = search(wanted_by([*said, *in_claims]))
        report["broken"] = present.broken(said, gone)
    report["claims"] = [
        {"claim_id": mention.claim, "name": one["name"], "commit": one["commit"], "now": one["now"]}
        for mention in in_claims
        for one in present.broken([mention], gone)
    ]
    return report


def mentions_in(tree: Tree, file: str) -> list[Mention]:
    """Return the names and paths that a document uses, or none if reading it fails."""
    with tree.skips.guard(file, "reading the document", tree.blob(file) or ""):
        return list(mentions(file, tree.read(file) or b""))
    return []


def edits(before: Tree, after: Tree) -> list[Edit]:
    """From a commit to another, or to the working tree."""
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
        if mention.is_path:
            wanted.paths.update(readings(mention.file, mention.name))
        else:
            wanted.names.add(mention.name)
    return wanted


class Present:
    """What a tree has. A name that only comments have, or the strings of tests, is gone."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def lacking(self, said: list[Mention]) -> list[Mention]:
        return [mention for mention in said if not self._has(mention)]

    def broken(self, said: list[Mention], gone: dict[str, Removal]) -> list[BrokenName]:
        """The mentions of what was removed, and has not come back."""
        found: list[BrokenName] = []
        # A document that once says whose a name is means the same wherever it uses it.
        foreign = {
            (m.file, m.name)
            for m in said
            if m.root and m.name in gone and m.root.encode() not in self._modules
        }
        for mention in said:
            keys = readings(mention.file, mention.name) if mention.is_path else [mention.name]
            removal = next((gone[key] for key in keys if key in gone), None)
            if not removal or (mention.file, mention.name) in foreign or self._has(mention):
                continue
            now = removal.now
            if now and not (now in self._paths if mention.is_path else self._has_name(now)):
                now = None
            if self._is_ours(mention, removal._replace(now=now)):
                found.append(
                    {
                        "file": mention.file,
                        "line": mention.line,
                        "name": mention.name,
                        "commit": removal.commit,
                        "now": now,
                    }
                )
        return found

    def _has(self, mention: Mention) -> bool:
        if not mention.is_path:
            return self._has_name(mention.name)
        return not self._paths.isdisjoint(readings(mention.file, mention.name))

    def _is_ours(self, mention: Mention, removal: Removal) -> bool:
        """Whether it means what was removed, and not a namesake in its reader's project."""
        if mention.is_weak and (mention.is_path or not removal.now):
            return False
        if not mention.is_path:
            return not self._is_in_tests(mention.name)
        if trees.is_ignored(self._tree.repo, removal.was):
            return False  # It is made by a build now.
        is_exact = removal.was in readings(mention.file, mention.name)
        if "/" in mention.name.strip("./"):
            return is_exact or is_product(removal.was)
        return is_product(removal.was) and ("/" in removal.was or bool(removal.now))

    def _has_name(self, name: str) -> bool:
        return name.encode() in self._words

    def _is_in_tests(self, name: str) -> bool:
        files = (path for path, words in self._tests.items() if name.encode() in words)
        return any(s.rpartition(".")[2] == name for path in files for s in self._tree.symbols(path))

    @cached_property
    def _paths(self) -> set[str]:
        """Each file and folder, and every end of its path."""
        files = self._tree.files()
        parts = (path.split("/") for path in (*files, *folders_of(files)))
        return {"/".join(each[at:]) for each in parts for at in range(len(each))}

    @cached_property
    def _modules(self) -> set[bytes]:
        paths = filter(is_code_or_settings, self._tree.files())
        return {word for path in paths for word in names_of(path.encode(errors="replace"))}

    @cached_property
    def _words(self) -> set[bytes]:
        words = set(self._modules)
        for path in filter(is_code_or_settings, self._tree.files()):
            data = self._text(path) if not is_document(path) else b""
            words |= names_of(_COMMENT_LINE.sub(b"", data) if is_source(path) else data)
        return words

    @cached_property
    def _tests(self) -> dict[str, set[bytes]]:
        return {path: names_of(self._text(path)) for path in filter(is_test, self._tree.files())}

    def _text(self, path: str) -> bytes:
        data = self._tree.read(path) or b""
        return b"" if len(data) > MAX_FILE_BYTES or b"\0" in data[:8000] else data


def documents(tree: Tree, excluded: Callable[[str], bool]) -> list[str]:
    """A link to another document is left out, since it would repeat that one's findings."""
    found = (path for path in tree.files() if is_document(path) and not excluded(path))
    return [path for path in found if not (tree.repo.root / path).is_symlink()]


def _chosen(tree: Tree, paths: Sequence[str], every: list[str]) -> list[str]:
    """A file that is named is checked whatever it is."""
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
    """Mined claims are left to the ingest, which sets one aside when a name in it goes."""
    if not ws.store.exists():
        return
    with ws.store.read() as index:
        claims = index.objects.written()
    for claim in claims:
        for mention in mentions("", claim["text"].encode(errors="replace")):
            yield mention._replace(claim=claim["id"])
