"""Which commit took a name or a path away, and what took its place."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from greplica_git.code.names import names_of
from greplica_git.code.tree import Tree
from greplica_git.code.versions import Version
from greplica_git.git import commits, log
from greplica_git.git.diffs import FileDiff
from greplica_git.schema.objects import digest
from greplica_git.text.paths import is_product, role, upwards

_METHOD = 1  # Raise this when the same history would give other answers.
_ALIKE, _ALIKE_NAMES = 0.6, 0.7
_MOST_RIVALS = 40


class Removal(NamedTuple):
    commit: str | None  # None if it is not yet committed.
    was: str  # The file that defined the name, or the whole path.
    now: str | None


class Edit(NamedTuple):
    """One file of a change. A side that it lacks is None."""

    before: Version | None
    after: Version | None


class Wanted(NamedTuple):
    names: set[str]
    paths: set[str]  # Each may be the end of a path.


def in_change(commit: str | None, edits: list[Edit], wanted: Wanted) -> dict[str, Removal]:
    found = dict(
        _paths(
            commit,
            [(e.before.path, e.after.path if e.after else None) for e in edits if e.before],
            wanted.paths,
        )
    )
    for edit in edits:
        if edit.before and is_product(edit.before.path):
            found |= dict(_names(commit, edit, edits, wanted.names - found.keys()))
    return found


def in_history(tree: Tree, head: str, wanted: Wanted, after: str | None) -> dict[str, Removal]:
    """The latest removal of each. Answers about a whole history are kept, and built on."""
    cache, found = tree.library.cache, dict[str, Removal]()
    keys = {name: f"removal {_METHOD} {digest(name)}" for name in wanted.names | wanted.paths}
    by_start: dict[str | None, set[str]] = defaultdict(set)
    searched: dict[str, bool] = {head: True}
    for name, key in keys.items():
        tip, known = json.loads(cache.get(key) or "[null, null]") if not after else (None, None)
        if tip and tip not in searched:
            searched[tip] = tree.repo.ask("merge-base", tip, head) == tip
        start = tip if tip and searched[tip] else after
        by_start[start].add(name)
        found |= {name: Removal(*known)} if known and start else {}
    is_whole = not commits.shallow_boundary(tree.repo)
    for start, names in by_start.items():
        if start != head:
            found |= _search(tree, head, start, Wanted(wanted.names & names, wanted.paths & names))
            for name in names if is_whole and not after else ():
                cache.put(keys[name], json.dumps([head, found.get(name)]))
    return found


def _search(tree: Tree, head: str, after: str | None, wanted: Wanted) -> dict[str, Removal]:
    repo, library, found = tree.repo, tree.library, dict[str, Removal]()
    ids = commits.listed(repo, [head], "--no-merges", without=[after] if after else [])
    words = {name.encode() for name in wanted.names}

    def edit(diff: FileDiff) -> Edit:
        before = library.version(diff.source, diff.before) if diff.before else None
        return Edit(
            before,
            library.version(diff.path, diff.blob) if diff.blob and not diff.deleted else None,
        )

    with log.read(repo, ids, bare=commits.shallow_boundary(repo)) as history:
        for commit in history:
            moves = [(d.source, None if d.deleted else d.path) for d in commit.diffs]
            found |= dict(
                _paths(
                    commit.id,
                    moves,
                    wanted.paths - found.keys() if any(a != b for a, b in moves) else (),
                )
            )
            for diff in commit.diffs if words else ():
                if (
                    diff.before
                    and is_product(diff.source)
                    and (hit := words & names_of(diff.hunks))
                ):
                    edits = [edit(d) for d in commit.diffs if is_product(d.path) and d.hunks]
                    gone = dict(
                        _names(commit.id, edit(diff), edits, {word.decode() for word in hit})
                    )
                    found |= gone
                    words -= {name.encode() for name in gone}
            if len(found) == len(wanted.names | wanted.paths):
                break
    return found


def _paths(
    commit: str | None, moves: list[tuple[str, str | None]], wanted: Collection[str]
) -> Iterator[tuple[str, Removal]]:
    """`moves` has each file's old path and its new one, which is None if it was deleted."""
    homes: dict[str, Counter[tuple[str, str | None]]] = defaultdict(Counter)
    for old, new in moves if wanted else ():
        for was in upwards(old) if old != new and role(old) != "generated" else ():
            rest = old[len(was) :]  # A folder went where its files did.
            now = new.removesuffix(rest) if new and new.endswith(rest) else None
            parts = was.split("/")
            for name in ("/".join(parts[at:]) for at in range(len(parts))):
                if name in wanted:
                    homes[name][was, now] += 1
    for name, counts in homes.items():
        was, now = max(counts, key=lambda pair: (pair[0] == name, bool(pair[1]), counts[pair]))
        yield name, Removal(commit, was, now)


def _names(
    commit: str | None, edit: Edit, edits: list[Edit], wanted: set[str]
) -> Iterator[tuple[str, Removal]]:
    """Those that the file defined before the edit, and does not after it."""
    assert edit.before
    data = edit.before.read() or b""
    if not (wanted := {name for name in wanted if name.encode() in data}):
        return
    left = _defined(edit.after)
    for name, symbol in _defined(edit.before).items():
        if name in wanted and name not in left:
            yield (
                name,
                Removal(commit, edit.before.path, _successor(edit.before, symbol, [edit, *edits])),
            )


def _defined(version: Version | None) -> dict[str, str]:
    """By its own name, each symbol's full one."""
    return {name.rpartition(".")[2]: name for name in version.symbols} if version else {}


def _successor(old: Version, symbol: str, edits: list[Edit]) -> str | None:
    """Of the symbols that the change brought, the one most like it in code and in name."""
    name, text, kind = (
        symbol.rpartition(".")[2],
        (old.excerpt(symbol) or ""),
        old.symbols[symbol].kind,
    )
    rivals: list[tuple[float, str, Version]] = []
    for before, after in edits[:_MOST_RIVALS]:
        had = _defined(before)
        for new, full in _defined(after).items():
            if after and new not in had and new != name and after.symbols[full].kind == kind:
                rivals.append((_likeness(name.lower(), new.lower()), full, after))
    best, successor = 0.0, None
    for by_name, full, version in sorted(rivals, key=lambda rival: -rival[0])[:_MOST_RIVALS]:
        new = full.rpartition(".")[2]
        code = (version.excerpt(full) or "").replace(new, name)
        by_code = _likeness(text.split()[:300], code.split()[:300])
        # One line is much like another, so a short definition must be known by its name.
        is_sure = by_code >= _ALIKE and (len(text.split()) > 12 or by_code == 1)
        if (is_sure or by_name >= _ALIKE_NAMES) and by_code + by_name > best:
            best, successor = by_code + by_name, new
    return successor


def _likeness(one: Sequence[str], other: Sequence[str]) -> float:
    return SequenceMatcher(None, one, other, autojunk=False).ratio()
