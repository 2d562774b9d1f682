"""Mining the comments and documents at HEAD. Such a claim is set aside when its text goes."""

from typing import TYPE_CHECKING

from greplica_git.ingest.sources import ClaimSource

if TYPE_CHECKING:
    from greplica_git.ingest.mined_results import MinedResults


class ProseSource(ClaimSource):
    name = "writings"

    def read_file(self, path: str, mined: "MinedResults") -> None:
        from greplica_git.history import changelog
        from greplica_git.ingest.quotes.quote_upkeep import is_mined_for_comments
        from greplica_git.text.decoding import read_text

        if is_mined_for_comments(path) and (version := mined.tree.version(path)):
            version.comments  # noqa: B018  They are found while its syntax tree is at hand.
        elif changelog.is_changelog_text(path):
            # For its warning: entries come from diffs.
            read_text(path, mined.tree.read(path) or b"")

    def conclude(self, mined: "MinedResults") -> None:
        from greplica_git.ingest.quotes.quote_upkeep import update_text_claims

        update_text_claims(mined, self.progress)
