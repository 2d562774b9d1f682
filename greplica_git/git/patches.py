"""Parsing of `git diff` into one size-limited patch per file."""

from dataclasses import dataclass, field

from greplica_git.git.diffs import unquote
from greplica_git.git.repo import PLAIN_DIFF, Repo, decode

MAX_PATCH_LINES = 400  # Kept per file. All of them are counted.
MAX_LINE_BYTES = 500

_OPTIONS = ("-M", "-U3", "--src-prefix=a/", "--dst-prefix=b/", "--submodule=short", *PLAIN_DIFF)


@dataclass
class Patch:
    """One file's diff as text for display, truncated, with its full line counts."""

    file: str
    old_file: str
    added: int = 0
    deleted: int = 0
    lines: list[str] = field(default_factory=list)  # From the first `@@` on.
    truncated: bool = False


def patches(repo: Repo, base: str, tip: str | None) -> list[Patch]:
    """Return the patches from `base` to `tip`, or with None to the tracked working files."""
    found: list[Patch] = []
    in_hunks = False
    with repo.stream("diff", *_OPTIONS, base, *([tip] if tip else []), "--") as output:
        for line in output:
            # Every line of content starts with a space or a sign, so none passes for a header.
            if line.startswith(b"diff --git "):
                paths = line[11:-1]
                path = unquote(paths[len(paths) // 2 + 1 :])[2:]
                found.append(Patch(path, path))
                in_hunks = False
            elif in_hunks or line.startswith(b"@@ "):
                in_hunks = True
                _add(found[-1], line)
            elif line.startswith(b"rename from "):
                found[-1].old_file = unquote(line[12:-1])
            elif line.startswith(b"rename to "):
                found[-1].file = unquote(line[10:-1])
    return found


def new_file_patch(path: str, data: bytes) -> Patch:
    """Return the patch that git would print for a new file."""
    patch = Patch(path, path)
    if data and b"\0" not in data:
        lines = data.removesuffix(b"\n").split(b"\n")
        _add(patch, b"@@ -0,0 +1,%d @@" % len(lines))
        for line in lines:
            _add(patch, b"+" + line)
    return patch


def _add(patch: Patch, line: bytes) -> None:
    patch.added += line.startswith(b"+")
    patch.deleted += line.startswith(b"-")
    if len(patch.lines) < MAX_PATCH_LINES:
        patch.lines.append(decode(line[:MAX_LINE_BYTES]).rstrip("\r\n"))
    patch.truncated |= len(patch.lines) == MAX_PATCH_LINES or len(line) > MAX_LINE_BYTES
