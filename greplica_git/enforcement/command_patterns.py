"""Forbidden commands: whether a line of shell runs one."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from greplica_git.text.shell import ShellWord

# Their options are whole words after one dash, so `-race` is not `-r -a -c -e`.
_ONE_DASH_PROGRAMS = (
    *("go", "gofmt", "find", "java", "javac", "mvn", "gcc", "g++", "cc", "clang", "clang++"),
    *("cmake", "terraform", "ffmpeg", "openssl", "xcodebuild"),
)
# Each of their operands is a task of its own, in any order.
_TASK_RUNNERS = ("make", "rake", "gradle", "gradlew", "mvn", "mvnw", "ninja", "sbt")


class _CommandParts:
    """A command, as its program, its options and its other words."""

    def __init__(self, words: "list[ShellWord]") -> None:
        self.program, self.path = words[0].as_program, words[0].text.removeprefix("./")
        self.options: list[str] = []
        self.letters: set[str] = set()  # Of the short options, alone or run together.
        self.paired: list[str] = []  # Each option with the word after it, as `--name=word`.
        self.operands: list[str] = []
        # How many operands may be the first. One that follows an option may be that option's value.
        self.leading = 0
        taker, is_leading = "", True
        for word in words[1:]:
            is_message = word.is_quoted and taker
            if re.match(r"-.|\+\w", word.text) and not is_message:
                self.options.append(word.text)
                self.letters.update("" if word.is_quoted else self.short_letters(word.text))
                taker = word.text if "=" not in word.text and word.text[0] == "-" else ""
            else:
                self.operands.append(word.text)
                self.paired += [f"{taker}={word.text}"] * bool(taker)
                self.leading += is_leading or self.program in _TASK_RUNNERS
                is_leading, taker = is_leading and bool(taker), ""

    def short_letters(self, option: str) -> str:
        is_short = re.fullmatch(r"-[A-Za-z]+", option) and self.program not in _ONE_DASH_PROGRAMS
        return option[1:] if is_short else ""

    def is_case_of(self, pattern: "_CommandParts") -> bool:
        """Return whether this has the pattern's program and options, and its words in order."""
        # What the pattern writes as two words may be one here: `--base=main`.
        joined = [each.partition("=")[2] for each in pattern.paired if each in self.options]
        return (
            self._runs(pattern)
            and all(map(self._has_option, pattern.options))
            and self._has_operands([word for word in pattern.operands if word not in joined])
        )

    def _runs(self, pattern: "_CommandParts") -> bool:
        """Return whether the program is the pattern's. A relative path must match its end."""
        if pattern.path.find("/") <= 0:
            return _fits(self.program, pattern.program)
        tail = self.path.split("/")[-len(pattern.path.split("/")) :]
        return _fits("/".join(tail), pattern.path)

    def _has_option(self, wanted: str) -> bool:
        if (letters := self.short_letters(wanted)) and self.letters.issuperset(letters):
            return True
        names = (option.partition("=")[0] for option in self.options)
        forms = (*self.options, *(self.paired if "=" in wanted else names))
        return any(_fits(form, wanted) for form in forms)

    def _has_operands(self, wanted: list[str]) -> bool:
        if not wanted:
            return True
        starts = (at for at in range(self.leading) if _fits(self.operands[at], wanted[0]))
        if (start := next(starts, None)) is None:
            return False
        rest = iter(self.operands[start + 1 :])
        return all(any(_fits(word, each) for word in rest) for each in wanted[1:])


def _fits(word: str, pattern: str) -> bool:
    """Return whether a word is the pattern's. A `*` that stands alone is only itself."""
    return word == pattern or (pattern != "*" and "*" in pattern and fnmatchcase(word, pattern))


class ShellLine:
    """What an agent gives its shell tool, parsed when it is first needed."""

    def __init__(self, text: str) -> None:
        self._text, self._unquoted = text, re.sub(r"""['"]|\\\n?""", "", text)

    def first_run(self, patterns: Iterable[str], unless: str = "") -> str | None:
        """Return the first of these commands that the line runs without the option `unless`."""
        for pattern in filter(self._has_words_of, patterns):
            from greplica_git.text.shell import lone_command

            if words := lone_command(pattern):
                forbidden = _CommandParts(words)
                cases = (each for each in self._commands if each.is_case_of(forbidden))
                if any(unless not in each.options for each in cases):
                    return pattern
        return None

    def _has_words_of(self, pattern: str) -> bool:
        """Return whether a pattern's plain words are all in the line, which spares most a parse."""
        plain = (word for word in pattern.split() if re.fullmatch(r"(?:--)?\w[\w-]*", word))
        return all(word in self._unquoted for word in plain)

    @cached_property
    def _commands(self) -> list[_CommandParts]:
        from greplica_git.text.shell import commands_in

        return [*map(_CommandParts, commands_in(self._text))]
