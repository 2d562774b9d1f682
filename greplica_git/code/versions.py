"""One version of a file, and what parsing it tells. A version is parsed only if it must be."""

import json
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from greplica_git.code import syntax, verbatim
from greplica_git.code.syntax import Symbol
from greplica_git.git.blobs import Blobs
from greplica_git.git.repo import Repo
from greplica_git.store.cache import Cache

# A syntax tree is many times the size of its source, so only the latest are kept.
MAX_HELD_BYTES = 4 << 20


class Library:
    """What versions share: git's blobs, the cache, and the latest syntax trees."""

    def __init__(self, repo: Repo, cache_file: Path | None) -> None:
        self.blobs = Blobs(repo)
        self.cache = Cache(cache_file)
        self.bytes_parsed = 0
        self._held: dict[str, tuple[syntax.Parsed, int]] = {}
        self._held_bytes = 0

    def version(self, path: str, blob: str) -> "Version":
        """A blob of git's, read as the language of `path`."""
        return Version(self, path, blob, partial(self.blobs.read, blob))

    def parse(self, version: "Version") -> "syntax.Parsed | None":
        if version.key not in self._held:
            if (data := version.read()) is None:
                return None
            while len(self._held) > 2 and self._held_bytes > MAX_HELD_BYTES:
                self._held_bytes -= self._held.pop(next(iter(self._held)))[1]
            self._held[version.key] = syntax.parse(version.path, data), len(data)
            self._held_bytes += len(data)
            self.bytes_parsed += len(data)
        self._held[version.key] = self._held.pop(version.key)
        return self._held[version.key][0]


class Version:
    """Content that cannot be read has no symbols and no fingerprints. None names the whole file."""

    def __init__(
        self, library: Library, path: str, blob: str, read: Callable[[], bytes | None]
    ) -> None:
        self._library = library
        self.path = path
        self.blob = blob
        self.read = read
        self.content = blob  # The id of what `read` gives, which a filter can make another.
        self.ids = {blob}  # With that of its bytes on disk, which a baseline may hold instead.
        self._kept: dict[str, set[str]] = {}

    @cached_property
    def method(self) -> str:
        return syntax.method(self.path)

    @cached_property
    def key(self) -> str:
        return f"{self.content} {syntax.language_of(self.path)} {self.method}"

    @cached_property
    def symbols(self) -> dict[str, Symbol]:
        rows = self._recall("symbols", lambda parsed: json.dumps(list(parsed.symbols.values())))
        return {
            name: Symbol(name, kind, tuple((first, last) for first, last in spans))
            for name, kind, spans in json.loads(rows or "[]")
        }

    @cached_property
    def comments(self) -> list[list[int]]:
        """As `Parsed.comments` gives them. Only their places are cached."""
        rows = self._recall("comments", lambda parsed: json.dumps(parsed.comments()))
        places: list[list[int]] = json.loads(rows or "[]")
        return places

    @cached_property
    def is_outlined(self) -> bool:
        """Whether its symbols are known without a parse."""
        return self._library.cache.get(f"{self.key} symbols") is not None

    @cached_property
    def has_errors(self) -> bool:
        return bool(self._recall("errors", lambda parsed: "yes" if parsed.has_errors else ""))

    def has(self, name: str | None) -> bool:
        return name is None or name in self.symbols

    def fingerprint(self, name: str | None) -> str | None:
        """None if there is no such symbol."""

        def work(parsed: "syntax.Parsed") -> str:
            return parsed.fingerprint(name) if name is None or name in parsed.symbols else ""

        return self._recall(f"fingerprint {name or ''}", work) or None

    def kept_from(self, old: "Version") -> set[str]:
        """Symbols whose code is plainly that of an older version. Others may be too."""
        if old.blob not in self._kept:
            key = f"{self.key} kept {old.blob}"
            if (answer := self._library.cache.get(key)) is None:
                before, answer = old.read(), "[]"
                if before is not None and (after := self.read()) is not None:
                    answer = json.dumps(verbatim.kept(before, old.symbols, after, self.symbols))
                    self._library.cache.put(key, answer)
            self._kept[old.blob] = set(json.loads(answer))
        return self._kept[old.blob]

    def same_code(self, old: "Version") -> bool:
        def work(parsed: "syntax.Parsed") -> str:
            before = self._library.parse(old)
            return "yes" if before and parsed.same_code(before) else ""

        return old.read() is not None and bool(self._recall(f"same {old.blob}", work))

    def shape(self, name: str) -> str | None:
        if not self.has(name):
            return None
        return self._recall(f"shape {name}", lambda parsed: parsed.shape(name))

    def excerpt(self, name: str | None) -> str | None:
        """Only its place is cached, because source can hold secrets."""
        if not self.has(name) or (data := self.read()) is None:
            return None
        if name is None:
            return syntax.excerpt(data, None)
        extents = self._recall(f"extents {name}", lambda parsed: json.dumps(parsed.extents(name)))
        return syntax.excerpt(data, json.loads(extents)) if extents else None

    def _recall(self, question: str, work: "Callable[[syntax.Parsed], str]") -> str | None:
        key = f"{self.key} {question}"
        answer = self._library.cache.get(key)
        if answer is None and (parsed := self._library.parse(self)):
            answer = work(parsed)
            self._library.cache.put(key, answer)
        return answer
