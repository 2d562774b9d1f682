"""Building real git repositories and small proposals in tests."""

import gc
import os
import subprocess
from contextlib import suppress
from pathlib import Path

START = 1_700_000_000


class Sandbox:
    """A working tree. Its commits are an hour apart, so their ids are the same on every run."""

    def __init__(self, root):
        self.root = Path(root)
        self.clock = START

    @classmethod
    def create(cls, root, *options):
        Path(root).mkdir(parents=True)
        sandbox = cls(root)
        sandbox.git("init", "-q", "-b", "main", *options)
        return sandbox

    @property
    def store(self):
        return self.root / ".git" / "greplica"

    def git(self, *words, author="Test Author", stdin=None):
        identity = {}
        for role in ("AUTHOR", "COMMITTER"):
            identity[f"GIT_{role}_NAME"] = author
            identity[f"GIT_{role}_EMAIL"] = "author@example.com"
            identity[f"GIT_{role}_DATE"] = f"{self.clock} +0000"
        done = subprocess.run(
            ["git", "-c", "maintenance.auto=false", *map(str, words)],
            cwd=self.root,
            env=os.environ | identity,
            input=stdin,
            capture_output=True,
        )
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout.decode(errors="replace").strip()

    def write(self, files):
        """Write {path: text or bytes}. None deletes the file."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def edit(self, name, old, new):
        text = (self.root / name).read_bytes().decode()
        assert old in text
        self.write({name: text.replace(old, new, 1)})

    def commit(self, message="work", files=None, author="Test Author"):
        """Write the files, commit everything, and return the commit's id."""
        self.write(files or {})
        self.clock += 3600
        self.git("add", "-A")
        words = ("commit", "-q", "--allow-empty", "--cleanup=verbatim", "-F", "-")
        self.git(*words, author=author, stdin=message.encode())
        return self.head()

    def head(self):
        """The id of HEAD, read without starting git where its branch has a file."""
        with suppress(OSError):
            ref = (self.root / ".git/HEAD").read_text("utf-8").removeprefix("ref: ").strip()
            return (self.root / ".git" / ref).read_text().strip()
        return self.git("rev-parse", "HEAD")

    def clone(self, root, *options):
        self.git("clone", "-q", *options, self.root.as_uri(), root)
        return self._later(root)

    def worktree(self, root, branch):
        self.git("worktree", "add", "-q", "-b", branch, root)
        return self._later(root)

    def _later(self, root):
        other = Sandbox(root)
        other.clock = self.clock
        return other


def claim(id, *anchors, text=None, **fields):
    """A claim for a proposal. Anchors are written `PATH#SYMBOL`."""
    return {
        "id": id,
        "kind": "fact",
        "text": text or f"The text of {id}.",
        "truth": "code_verified" if anchors else "unknown",
        "intent": "intended",
        "code_anchors": [
            dict(zip(("file", "symbol"), a.split("#"), strict=False)) for a in anchors
        ],
        **fields,
    }


def proposal(*claims, title="A proposal", **creates):
    return {"title": title, "creates": {"claims": list(claims), **creates}}


def close_caches():
    """A cache closes when it is collected as garbage, and SQLite then deletes two of its files.

    A test that compares, copies or fills a store's folder calls this, so that it is not meanwhile.
    """
    gc.collect()


def snapshot(root):
    """When the folder and all that is in it last changed, and their sizes."""
    close_caches()
    return {
        path: (path.stat().st_mtime_ns, path.stat().st_size) for path in (root, *root.rglob("*"))
    }


def holding(folder, words):
    """The entries of a folder that have these words, in a file at any depth."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {p.relative_to(folder).parts[0] for p in files if words.encode() in p.read_bytes()}
