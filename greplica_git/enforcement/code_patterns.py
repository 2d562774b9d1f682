"""Forbidden code: where a file has it. A child process searches, so that it can be cut short."""

import json
import subprocess
from contextlib import ExitStack

from greplica_git.code.syntax.grammars import language_name, language_of
from greplica_git.enforcement import pattern_search
from greplica_git.enforcement.pattern_search import Occurrence
from greplica_git.enforcement.pattern_words import may_occur
from greplica_git.system import workers

MAX_SEARCH_SECONDS = 5.0  # For one pattern in one file.
_GRAMMARS = {"terraform": "hcl"}  # Where ast-grep's name for a language is not ours.


class PatternFault(Exception):
    """A pattern cannot be searched for. The message continues "the pattern …"."""


class PatternSearcher(ExitStack):
    """A context that searches files for patterns. It starts its process only when it must."""

    def __init__(self) -> None:
        super().__init__()
        self._process: subprocess.Popen[bytes] | None = None
        self._found: dict[tuple[str, str, int], list[Occurrence]] = {}
        self._faults: dict[tuple[str, str], PatternFault] = {}  # None of these is tried again.

    def find(self, pattern: str, language: str, path: str, data: bytes) -> list[Occurrence]:
        """Return a pattern's occurrences in a file: none if the file is of another language."""
        if not may_occur(pattern, data):
            return []
        if not (grammar := _grammar_for(language, language_name(path, data), path)):
            return []
        if (key := (grammar, pattern, hash(data))) not in self._found:
            self._found[key] = self.search(pattern, grammar, data.decode("utf-8-sig", "replace"))
        return self._found[key]

    def search(self, pattern: str, language: str, source: str) -> list[Occurrence]:
        """Return a pattern's occurrences in some code, or raise `PatternFault`."""
        if (key := (language, pattern)) not in self._faults:
            request = json.dumps([language, pattern, source, MAX_SEARCH_SECONDS])
            answer = self._ask(f"{request}\n".encode())
            if isinstance(answer, list):
                return [Occurrence(*each) for each in answer]
            self._faults[key] = PatternFault(answer)
        raise self._faults[key]

    def _ask(self, request: bytes) -> object:
        process = self._process or self.enter_context(workers.worker(pattern_search.serve))
        assert process.stdout
        workers.send(process, request)
        if not (line := process.stdout.readline()).endswith(b"\n"):
            self._process = None
            return f"could not be searched for within {MAX_SEARCH_SECONDS:g} seconds"
        self._process = process
        return json.loads(line)


def may_be_written_in(language: str, path: str) -> bool:
    """Return whether a file's name allows that a pattern of this language applies to it."""
    has_no_ending = "." not in path.rpartition("/")[2]
    return has_no_ending or bool(_grammar_for(language, language_of(path), path))


def is_written_in(language: str, path: str, data: bytes) -> bool:
    return bool(_grammar_for(language, language_name(path, data), path))


def _grammar_for(language: str, found: str | None, path: str) -> str | None:
    """Return the grammar to read a file with, if a pattern of `language` applies to it."""
    found = _GRAMMARS.get(found or "", found)
    if path.endswith(".h"):
        return language if language in ("c", "cpp") else None
    return found if found == language or (language, found) == ("typescript", "tsx") else None
