"""Comments and documents, as HEAD has them. A claim from one goes when its text goes."""

from typing import TYPE_CHECKING

from greplica_git.ingest.sources import ClaimSource

if TYPE_CHECKING:
    from greplica_git.ingest.findings import Findings


class Writings(ClaimSource):
    name = "writings"

    def read_file(self, path: str, found: "Findings") -> None:
        from greplica_git.ingest.writings.keeping import has_comments

        if has_comments(path) and (version := found.tree.version(path)):
            version.comments  # noqa: B018  They are found while its syntax tree is at hand.

    def conclude(self, found: "Findings") -> None:
        from greplica_git.ingest.writings.keeping import keep

        keep(found, self.progress)
