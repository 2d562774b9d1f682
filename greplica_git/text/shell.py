"""The commands that a line of shell would run, each as its words. Nothing is ever executed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode, SgRoot

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash")
# Programs that run the rest of their words, each with its options that take a value.
_WRAPPERS = {
    ".": "",
    "builtin": "",
    "command": "",
    "doas": "-u",
    "env": "-u --unset -C --chdir",
    "exec": "-a",
    "nice": "-n --adjustment",
    "nohup": "",
    "setsid": "",
    "source": "",
    "stdbuf": "-i -o -e",
    "sudo": "-u --user -g --group -C -D -h -p",
    "time": "-f -o",
    "timeout": "-s --signal -k --kill-after",
    "xargs": "-a -d -E -I -L -n -P -s",
}
_MAX_NESTING = 8  # Of shells and wrappers.
_ESCAPE_IN_QUOTES = r'\\(?:\n|([$`"\\]))'


class ShellWord(NamedTuple):
    text: str  # Without its quotes. Variables are left as they are written.
    is_quoted: bool = False

    @property
    def as_program(self) -> str:
        """The name of the program that it runs, without a folder or the ending on Windows."""
        return self.text.rpartition("/")[2].removesuffix(".exe")


def commands_in(script: str, depth: int = 0) -> Iterator[list[ShellWord]]:
    """Yield each command of a script, and each that a wrapper or an inner shell would run."""
    for node in _parse(script).find_all(kind="command"):
        words, stdin = _words_and_input(node)
        yield from _with_wrapped(words, stdin, depth)


def pipelines_in(script: str) -> list[list[list[str]]]:
    """Return a script's pipelines, as commands' words. A command that writes a file has none."""
    found: list[list[list[str]]] = []
    for node in _parse(script).find_all(kind="command"):
        if any(outer.kind() == "command_substitution" for outer in node.ancestors()):
            continue
        start = next((each for each in (node, *node.ancestors()) if each.prev()), node)
        if not (found and (before := start.prev()) and before.kind() == "|"):
            found.append([])
        is_written = any(re.match(r"[1&]?>", each.text()) for each in _redirects_after(node))
        found[-1].append([] if is_written else [word.text for word in _words_and_input(node)[0]])
    return found


def lone_command(text: str) -> list[ShellWord] | None:
    """Return the words of one plain command, or None if the text is anything more or less."""
    top = _parse(text).children()
    if len(top) != 1 or top[0].kind() != "command" or top[0].find(kind="ERROR"):
        return None
    parts = top[0].children()
    is_plain = all(p.kind() != "variable_assignment" and not _is_redirect(p) for p in parts)
    return [*map(_word, parts)] if is_plain else None


def _parse(script: str) -> SgNode:
    return SgRoot(script.encode(errors="replace").decode().replace("\r\n", "\n"), "bash").root()


def _words_and_input(command: SgNode) -> tuple[list[ShellWord], list[str]]:
    """Return a command's words, and the texts that the script itself gives it as input."""
    words, stdin = list[ShellWord](), list[str]()
    for part in (*command.children(), *_redirects_after(command)):
        if part.kind() == "file_redirect":
            # The grammar takes the words that follow a redirection for more of its targets.
            words += map(_word, part.field_children("destination")[1:])
        elif part.kind() == "heredoc_redirect":
            words += map(_word, part.field_children("argument"))
            stdin += [each.text() for each in part.children() if each.kind() == "heredoc_body"]
        elif part.kind() == "herestring_redirect":
            stdin.append(_word(part.children()[-1]).text)
        elif part.kind() != "variable_assignment":
            words.append(_word(part))
    return words, stdin


def _redirects_after(command: SgNode) -> list[SgNode]:
    """Return the redirections that end a command. The grammar hangs them on its whole list."""
    node = command
    while (parent := node.parent()) and parent.kind() in ("list", "pipeline") and not node.next():
        node = parent
    is_redirected = parent and parent.kind() == "redirected_statement"
    return [*filter(_is_redirect, node.next_all())] if is_redirected else []


def _is_redirect(node: SgNode) -> bool:
    return node.kind().endswith("_redirect")


def _word(node: SgNode) -> ShellWord:
    match node.kind():
        case "command_name" | "concatenation":
            parts = [*map(_word, node.children())]
            return ShellWord("".join(p.text for p in parts), any(p.is_quoted for p in parts))
        case "raw_string" | "ansi_c_string":
            return ShellWord(node.text().removeprefix("$")[1:-1], True)
        case "string":
            return ShellWord(re.sub(_ESCAPE_IN_QUOTES, r"\1", node.text()[1:-1]), True)
    return ShellWord(re.sub(r"\\(?:\n|(.))", r"\1", node.text()))


def _with_wrapped(
    words: list[ShellWord], stdin: list[str], depth: int
) -> Iterator[list[ShellWord]]:
    if not words or depth > _MAX_NESTING:
        return
    yield words
    program, rest, scripts = words[0].as_program, words[1:], []
    texts = [word.text for word in rest]
    if program == "eval" or (program == "env" and texts[:1] == ["-S"]):
        rest, scripts = [], [" ".join(texts[program == "env" :])]
    elif program in _SHELLS:
        rest, scripts = _given_to_shell(rest, stdin)
    elif program == "find":
        starts = (at + 1 for at, text in enumerate(texts) if text in ("-exec", "-execdir"))
        rest = rest[next(starts, len(rest)) :]
    else:
        rest = _wrapped(program, rest) if program in _WRAPPERS else []
    yield from _with_wrapped(rest, stdin, depth + 1)
    for script in scripts:
        yield from commands_in(script, depth + 1)


def _wrapped(wrapper: str, words: list[ShellWord]) -> list[ShellWord]:
    """Return the command that follows a wrapper's own options."""
    if wrapper == "command" and words and words[0].text in ("-v", "-V"):
        return []  # It only looks the program up.
    at, with_value = 0, _WRAPPERS[wrapper].split()
    while at < len(words) and re.match(r"-|\w+=", words[at].text):
        at += 2 if words[at].text in with_value else 1
    return words[at + (wrapper == "timeout") :]  # Its first argument is the duration.


def _given_to_shell(words: list[ShellWord], stdin: list[str]) -> tuple[list[ShellWord], list[str]]:
    """Return what a shell is to run: a file with its arguments, or else code."""
    at, letters = 0, ""
    while at < len(words) and (option := words[at].text).startswith(("-", "+")):
        letters += "" if option.startswith("--") else option
        at += 2 if re.fullmatch(r"[-+]\w*[oO]", option) else 1
    if "c" in letters:
        return [], [word.text for word in words[at : at + 1]]
    if "n" in letters:
        return [], []  # It only reads the syntax.
    return (words[at:], []) if words[at:] and "s" not in letters else ([], stdin)
