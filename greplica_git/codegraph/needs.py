"""What resolving a file depends on, and which of that a change breaks.

A *need* is a text that stands for one thing that the resolver looked up. A file is resolved again
when a change breaks one of its needs.
"""

from collections.abc import Callable, Iterable, Iterator

from greplica_git.code.links import Surface
from greplica_git.code.tree import folders_of

_ENTRIES = ("index", "__init__", "mod", "lib", "main")  # Such a file stands for its folder.

Keys = Callable[[str, Surface], Iterable[tuple[str, str]]]  # As `Resolver.keys`.


def path_need(path: str) -> str:
    """What an import of this path needs: that no file or folder of that name comes or goes."""
    return "/" + path.rpartition("/")[2].partition(".")[0]


def name_need(path: str, name: str) -> str:
    """What a use of a file's name needs: that it means the same there."""
    return f"{path}#{name}"


def stars_need(path: str, key: str) -> str:
    """What a name that came by a `*` import needs: that the file's such imports stay."""
    return f"{path}*{key}"


def package_need(path: str) -> str:
    """What a use of a file's package needs: that the file stays in it."""
    return f"{path} package"


def key_need(key: str) -> str:
    """What a search by key needs: that no definition with that key comes or goes."""
    return f"={key}"


def broken_by_moves(before: dict[str, str], now: dict[str, str]) -> Iterator[str]:
    """What is needed by an import that a new or a deleted file could answer."""
    if not (moved := before.keys() ^ now.keys()):
        return
    for path in (*moved, *folders_of(before) ^ folders_of(now)):
        yield path_need(path)
        if path_need(path)[1:] in _ENTRIES or path.endswith((".go", ".tf", ".tofu")):
            yield path_need(path.rpartition("/")[0])


def broken_by_edit(path: str, old: Surface, new: Surface, keys: Keys) -> Iterator[str]:
    """The needs that a change to one file no longer meets."""
    for name, _ in (old.defs.items() ^ new.defs.items()) | (old.names.items() ^ new.names.items()):
        yield name_need(path, name)
    for key, _ in {*keys(path, old)} ^ {*keys(path, new)}:
        yield key_need(key)
    for key in old.stars.keys() | new.stars.keys():
        if old.stars.get(key) != new.stars.get(key):
            yield stars_need(path, key)
    if old.package != new.package:
        yield package_need(path)
