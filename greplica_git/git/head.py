"""A check that HEAD has not moved, without the cost of starting git."""

from greplica_git.git.repo import Repo


def is_surely_at(repo: Repo, commit: str) -> bool:
    """Return whether HEAD is at `commit`. Also False for a packed ref or a reftable."""
    try:
        named = (repo.git_dir / "HEAD").read_text("utf-8").strip()
        if named.startswith("ref: refs/heads/"):
            named = (repo.common_dir / named.removeprefix("ref: ")).read_text("utf-8").strip()
    except (OSError, ValueError):
        return False
    return bool(commit) and named == commit
