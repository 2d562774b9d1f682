"""What the guard is given: by a hook, one edit, and by `check`, a whole change set."""

from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

from greplica_git.code.workspace import Workspace
from greplica_git.history.blame.file_blame import Owners
from greplica_git.history.file_change import EditedFile
from greplica_git.history.fix_tests import Read

if TYPE_CHECKING:
    from greplica_git.code.tree import Tree

Blame = Callable[[EditedFile, Collection[int]], Owners]  # Exact for the lines that are asked for.


class GuardedChange(NamedTuple):
    """A change, and how to learn about the code before it."""

    ws: Workspace
    base: str  # The commit that it starts from.
    files: list[EditedFile]
    read: Read  # Takes a path.
    blame: Blame
    after: Callable[[], "Tree"]  # Where its tests are. A hook loads that only if it must.
    # Earlier changes, to which code may have gone. They are read only if some seems to be lost.
    earlier: Callable[[], Iterable[EditedFile]] = tuple
