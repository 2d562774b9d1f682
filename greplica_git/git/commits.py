"""Queries about the commit graph: listing, ordering and reachability."""

from collections import Counter
from collections.abc import Iterable, Iterator

from greplica_git.git.repo import Repo


def rev_list(
    repo: Repo, tips: Iterable[str], *options: str, without: Iterable[str] = ()
) -> list[str]:
    """Return the commits reachable from `tips` but not from `without`, newest first."""
    revisions = stdin_lines([*tips, *(f"^{commit}" for commit in without)])
    return repo.run("rev-list", "--stdin", *options, stdin=revisions).decode().split()


def parents(
    repo: Repo, tips: Iterable[str], *options: str, without: Iterable[str] = ()
) -> dict[str, list[str]]:
    """Map each commit that `rev_list` would return to its parents."""
    revisions = stdin_lines([*tips, *(f"^{commit}" for commit in without)])
    output = repo.run("rev-list", "--stdin", "--parents", *options, stdin=revisions).decode()
    return {commit: rest for commit, *rest in map(str.split, output.splitlines())}


def parents_until(repo: Repo, tip: str, wanted: Iterable[str]) -> dict[str, list[str]]:
    """Map commits to their parents, going back from `tip` only until all `wanted` are seen."""
    graph, left = {}, set(wanted)
    with repo.stream("rev-list", "--parents", tip, "--") as output:
        for line in output if left else ():
            commit, *rest = line.decode().split()
            graph[commit] = rest
            left.discard(commit)
            if not left:
                break
    return graph


def children_first(graph: dict[str, list[str]]) -> list[str]:
    """Return commits in the graph's order, but delay any that a bad clock put before a child."""
    waiting = Counter(parent for above in graph.values() for parent in above)
    order, held = [], set[str]()
    for commit in graph:
        ready = [] if waiting[commit] else [commit]
        held.add(commit)
        while ready:
            order.append(done := ready.pop())
            waiting.subtract(graph[done])
            ready += [p for p in dict.fromkeys(graph[done]) if p in held and not waiting[p]]
    return order


def merged_series(
    graph: dict[str, list[str]], tip: str, most: int
) -> Iterator[tuple[str, list[str]]]:
    """Yield each merge with the commits that it first brought in, if there are at most `most`."""
    done: list[str] = []
    seen = set[str]()
    stack = [("first parent", tip, 0)]
    while stack:
        task, commit, start = stack.pop()
        if (above := graph.get(commit)) is None:
            continue
        if task == "first parent" and commit not in seen:
            seen.add(commit)
            stack += [("other parents", commit, 0), *((task, first, 0) for first in above[:1])]
        elif task == "other parents" and above[1:]:
            stack += [("merge", commit, len(done)), *(("first parent", p, 0) for p in above[1:])]
        elif task == "other parents":
            done.append(commit)
        elif task == "merge" and 0 < len(done) - start <= most:
            yield commit, done[start:]


def time_of_ancestor(repo: Repo, tip: str, count: int) -> int:
    """Return the time of the commit `count` before `tip`, or 0 if the history is shorter."""
    found = rev_list(repo, [tip], "--timestamp", f"--skip={count}", "--max-count=1")
    return int(found[0]) if found else 0


def distance(repo: Repo, one: str | None, other: str, most: int) -> int | None:
    """Count, up to `most`, the commits that only one of two has. None if the clone lacks either."""
    between = f"{one}...{other}" if one else other
    count = repo.ask("rev-list", "--count", f"-{most}", "--end-of-options", between)
    return int(count) if count else None


def without_merges(
    repo: Repo, tips: Iterable[str | None], base: str | None, most: int
) -> list[str]:
    """Return up to `most` commits that the tips have and `base` has not, newest first."""
    starts = [*filter(None, tips)]
    return starts and rev_list(
        repo, starts, "--no-merges", f"-n{most}", without=filter(None, [base])
    )


def existing(repo: Repo, commits: list[str]) -> list[str]:
    """Return the commits that git has not pruned."""
    if not commits:
        return []
    answer = repo.run(
        "rev-list", "--ignore-missing", "--no-walk", "--stdin", stdin=stdin_lines(commits)
    )
    found = set(answer.decode().split())
    return [commit for commit in commits if commit in found]


def abandoned(repo: Repo, commits: Iterable[str]) -> list[str]:
    """Return the commits reachable from these but from no branch, tag, stash or worktree."""
    return rev_list(repo, commits, "--not", "--all")


def shallow_boundary(repo: Repo) -> set[str]:
    """Return the commits whose parents a shallow clone left out."""
    file = repo.common_dir / "shallow"
    return set(file.read_text().split()) if file.is_file() else set()


def is_partial(repo: Repo) -> bool:
    """Return whether this clone was made with a filter, and so may lack some objects."""
    return bool(
        repo.ask("config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$")
    )


def has_object(repo: Repo, id: str) -> bool:
    """Return whether the clone has a tree or blob, without fetching it as `cat-file` would."""
    return repo.ask("rev-list", "--quiet", "--objects", "--missing=allow-any", id) is not None


def stdin_lines(words: Iterable[str]) -> bytes:
    """Encode revisions as input for git's `--stdin`."""
    return "".join(f"{word}\n" for word in words).encode()


def common_ancestor(repo: Repo, commits: Iterable[str]) -> str | None:
    """Return the commits' merge base, or None if there is none or the clone lacks one of them."""
    return repo.ask("merge-base", "--octopus", "--end-of-options", *commits)
