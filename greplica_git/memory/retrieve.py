"""Asking the memory."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from greplica_git.errors import GreplicaError
from greplica_git.memory.base import Base
from greplica_git.schema.objects import Json


class Retrieve(Base):
    def context(
        self, query: str, *, limit: int = 12, budget: int | None = None, skip: Collection[str] = ()
    ) -> Json:
        """The claims, components, flows and files that bear on a task.

        `markdown` has them within `budget` tokens. The ids in `skip` are left out.
        """
        from greplica_git.retrieve.context import context

        ws = self._open()
        _check(limit=limit, budget=budget)
        return context(ws, query, limit, budget or ws.settings.context_budget, skip)

    def why(
        self, target: str, *, limit: int = 20, budget: int | None = None, skip: Collection[str] = ()
    ) -> Json:
        """The claims that explain `PATH`, `PATH#SYMBOL` or a folder, in the shape of `context`.

        A path is absolute, or relative to the repository's root.
        """
        from greplica_git.retrieve.why import why

        ws = self._open()
        _check(limit=limit, budget=budget)
        return why(ws, target, limit, budget or ws.settings.context_budget, skip)

    def coupled(self, files: str | Iterable[str], *, limit: int = 10) -> Json:
        """The files that usually change with these, best first."""
        from greplica_git.retrieve.coupling import coupled
        from greplica_git.retrieve.target import relative

        _check(limit=limit)
        given = [files] if isinstance(files, str) else files
        return coupled(self._open(), [relative(self.root, file) for file in given], limit)

    def export(self, folder: str | os.PathLike[str]) -> Json:
        """Write the active graph as linked Markdown pages. Other files in `folder` are kept."""
        from greplica_git.retrieve.export import export

        return export(self._open(), Path(folder))


def _check(**counts: int | None) -> None:
    for name, value in counts.items():
        if value is not None and value < 1:
            raise GreplicaError(f"{name} is {value}; make it a whole number above 0")
