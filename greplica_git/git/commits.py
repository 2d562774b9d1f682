"""Which commits a repository has, and which of them can still be reached."""

from collections import Counter
from collections.abc import Iterable, Iterator

from greplica_git.git.repo import Repo


def listed(
    repo: Repo, tips: Iterable[str], *options: str, without: Iterable[str] = ()
) -> list[str]:
    """The commits that `tips` reach and `without` do not, newest first."""
    revisions = lines([*tips, *(f"^{commit}" for commit in without)])
    return repo.run("rev-list", "--stdin", *options, stdin=revisions).decode().split()


def parents(
    repo: Repo, tips: Iterable[str], *options: str, without: Iterable[str] = ()
) -> dict[str, list[str]]:
    """As `listed`, each with its parents."""
    revisions = lines([*tips, *(f"^{commit}" for commit in without)])
    output = repo.run("rev-list", "--stdin", "--parents", *options, stdin=revisions).decode()
    return {commit: rest for commit, *rest in map(str.split, output.splitlines())}


def children_first(graph: dict[str, list[str]]) -> list[str]:
    """In the order given, but for a commit that a wrong clock or a tie put before its child."""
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


def brought(graph: dict[str, list[str]], tip: str, most: int) -> Iterator[tuple[str, list[str]]]:
    """Each merge that first brought at most so many commits, with those commits."""
    done: list[str] = []
    seen = set[str]()
    stack = [("first parent", tip, 0)]
    while stack:
        task, commit, start = stack.pop()
        above = graph.get(commit, [])
        if task == "first parent" and commit not in seen:
            seen.add(commit)
            stack += [("other parents", commit, 0), *((task, first, 0) for first in above[:1])]
        elif task == "other parents" and above[1:]:
            stack += [("merge", commit, len(done)), *(("first parent", p, 0) for p in above[1:])]
        elif task == "other parents":
            done.append(commit)
        elif task == "merge" and 0 < len(done) - start <= most:
            yield commit, done[start:]


def existing(repo: Repo, commits: list[str]) -> list[str]:
    """Those that git has not pruned."""
    if not commits:
        return []
    answer = repo.run("rev-list", "--ignore-missing", "--no-walk", "--stdin", stdin=lines(commits))
    found = set(answer.decode().split())
    return [commit for commit in commits if commit in found]


def abandoned(repo: Repo, commits: Iterable[str]) -> list[str]:
    """The commits that these reach, and that no branch, tag, stash or worktree does."""
    return listed(repo, commits, "--not", "--all")


def shallow_boundary(repo: Repo) -> set[str]:
    """The commits whose parents a shallow clone left out."""
    file = repo.common_dir / "shallow"
    return set(file.read_text().split()) if file.is_file() else set()


def lines(words: Iterable[str]) -> bytes:
    """Revisions as `--stdin` takes them."""
    return "".join(f"{word}\n" for word in words).encode()
