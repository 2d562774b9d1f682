"""Mining the comments and documents at HEAD. Such a claim is set aside when its text goes."""

from typing import TYPE_CHECKING

from greplica_git.ingest.sources import ClaimSource

if TYPE_CHECKING:
    from greplica_git.ingest.findings import Findings


class Writings(ClaimSource):
    """The source of claims from comments and documents."""

    name = "writings"

    def read_file(self, path: str, found: "Findings") -> None:
        from greplica_git.ingest import changelog
        from greplica_git.ingest.writings.keeping import has_comments
        from greplica_git.text.decoding import read_text

        if has_comments(path) and (version := found.tree.version(path)):
            version.comments  # noqa: B018  They are found while its syntax tree is at hand.
        elif changelog.is_text(path):
            read_text(
                path, found.tree.read(path) or b""
            )  # For its warning: entries come from diffs.

    def conclude(self, found: "Findings") -> None:
        from greplica_git.ingest.writings.keeping import keep

        keep(found, self.progress)
