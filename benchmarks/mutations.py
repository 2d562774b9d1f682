"""Whether an audit sees a change to one token of a symbol, and leaves its neighbours alone.

python -m benchmarks.mutations REPO... [--language NAME]... [--seed N] [--show]

Definitions are found by a pattern for their first line and by indentation, and tokens by Pygments,
so nothing of the product says where a symbol ends. Verdicts are the audit's, on files in memory.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from benchmarks.common import git
from greplica_git.audit.verdicts import STALE, ClaimJudge
from greplica_git.code import syntax
from greplica_git.code.file_version import FileVersion
from greplica_git.code.tree import Tree
from greplica_git.git.repo import Repo
from greplica_git.text.paths import is_generated

MAX_BYTES = 20_000
PER_FILE = 12
_CALLED = r"(?:[\w<>\[\],.?*&:~]+ +)+[*&]*(?:\w+::)*(\w+)\([^;]*$"
_TITLE = r"""(?:it|test|describe)[( ]["']([^"'\\]+)["']"""
_SCRIPT = (
    r"(?:export )?(?:default )?(?:async )?(?:function\*?|class|interface|type|enum) (\w+)"
    rf"|(?<![ \t])(?:export )?const (\w+)|{_TITLE}"
    r"|(?!.*=>)(?:static |async |private |get )*(\w+)\(.*\).* \{$"
)
# The first line of a definition, after its indentation. The group that matches is the name.
HEADINGS = {
    "python": r"(?:async )?(?:def|class) (\w+)|(?<![ \t])(\w+) = ",
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
    "tsx": _SCRIPT,
    "vue": _SCRIPT,
    "svelte": _SCRIPT,
    "go": r"func (?:\(.*?\) )?(\w+)|(?<![ \t])(?:type|var|const) (\w+)",
    "rust": r"(?:pub\S* )?(?:async |unsafe |const )*(?:fn|struct|enum|trait|const|static) (\w+)",
    "c": rf"(?<![ \t])(?:{_CALLED}|#define (\w+) +\S|(?:typedef )?struct (\w+) \{{)",
    "cpp": rf"(?:class|struct) (?:[A-Z_]+ )?(\w+)[^;]*$|(?<!   ){_CALLED}|TEST\w*\(\w+, (\w+)",
    "java": rf"(?:\w+ )*(?:class|interface|enum) (\w+)|(?=public|private|protected){_CALLED}",
    "csharp": r"(?:\w+ )*(?:class|interface|enum|struct) (\w+)"
    r"|(?:public|private|protected|internal) [^=(]*? (\w+)(?:<\w+>)?(?:\(| \{| =)",
    "ruby": rf"(?:def (?:self\.)?|class |module |attr_\w+ :)(\w+[?!]?)|([A-Z_]+) += |{_TITLE}",
    "php": r"(?:\w+ )*(?:function|class|interface|trait|const) (\w+)|private \$(\w+)",
    "kotlin": r"(?:@?\w+ )*(?:fun (?:<.*?> )?(?:\S+\.)?(\w+)\(|(?:class|object|interface) (\w+))"
    r"|(?<!   )(?:\w+ )*va[lr] (\w+)[: ]",
    "swift": r"(?:@?\w+ )*(?:func|struct|class|enum|protocol) (\w+)|(?<!   )(?:\w+ )*var (\w+)",
    "scala": r"(?:\w+ )*(?:def|class|object|trait) (\w+)|" + _TITLE,
    "lua": r"(?:local )?function (?:\w+[.:])*(\w+)|(?:\w+\.)+(\w+) = function|" + _TITLE,
    "bash": r"(?:function )?(\w+) ?\(\) ?\{",
    "dart": rf"(?:\w+ )*(?:class|enum|mixin) (\w+)|(?<!   ){_CALLED}|(?<!   )[\w<>? ]+ get (\w+)"
    rf"|(?<!   )(?:static )?(?:const|final) (?:\S+ )?(\w+)(?: =|;)|{_TITLE}",
    "elixir": r"def(?:p|macrop?)? (\w+[?!]?)|defmodule (?:\w+\.)*(\w+)|" + _TITLE,
    "zig": r"(?:pub )?(?:inline )?fn (\w+)|(?<![ \t])(?:pub )?const (\w+)|" + _TITLE,
    "sql": r"(?i:create (?:or replace )?(?:table|view|function|procedure|trigger|index)) "
    r"(?:\S+\.)?(\w+)",
    "terraform": r'(?:resource|data|variable|output|module)(?: "\w+")? "(\w+)"|(?<!   )(\w+) += ',
    "json": r'"([\w-]+)":',
    "yaml": r"([\w-]+):(?: |$)",
    "toml": r"([\w-]+) = ",
    "markdown": r"#+ (\w[\w ]*)$",
    "rst": r"(\w[\w ]*)\n(?:---|===|~~~)",
}
_LEXERS = {"vue": "typescript", "svelte": "typescript", "sql": "plpgsql", "tsx": "typescript"}
_NO_NAME = r"(?:if|for|while|switch|catch|return|else|new|function|await|throw|_)$"
_SWAPS = "true false True False public private let const val var && || == != < > + - and or"
_SWAP = dict(
    zip(
        _SWAPS.split(),
        [w for p in zip(_SWAPS.split()[1::2], _SWAPS.split()[::2], strict=True) for w in p],
        strict=True,
    )
)


class Extent(NamedTuple):
    symbol: str
    start: int
    end: int


class Files(Tree):
    """One file, in memory. Every text that it has had stays readable, as git's blobs do."""

    committed, head, branch = False, None, None

    def __init__(self, repo: Repo, path: str) -> None:
        super().__init__(repo, None)
        self._path, self._texts = path, dict[str, bytes]()
        self.library.version = lambda path, blob: FileVersion(
            self.library, path, blob, lambda: self._texts.get(blob)
        )

    def write(self, text: str) -> None:
        blob = self.repo.blob_id(text.encode())
        self._texts[blob] = text.encode()
        self._versions[self._path] = self.library.version(self._path, blob)

    def files(self) -> list[str]:
        return [self._path]

    def listed_blobs(self) -> dict[str, str | None]:
        return {self._path: None}

    def untracked(self) -> list[str]:
        return []

    def start_listing(self, *, with_blobs: bool = True) -> None:
        """There is nothing for git to list."""

    def is_dir(self, path: str) -> bool:
        return False

    def _find(self, path: str) -> None:
        return None


def lexed(language: str, text: str) -> tuple[list[tuple[int, str, str]], str]:
    """Each token with its offset and its mutant, and the text without comments and long strings."""
    if language in ("markdown", "rst"):
        skipped = r"(?s:<!--.*?-->)|^ *\.\. (?!\S+::).*(?:\n+ +.*)*"
        words = [w for w in re.finditer(rf"(?m){skipped}|(\b[A-Za-z]\w*)", text) if w[1]]
        code = re.sub(r"(?s)```.*?```", lambda m: re.sub(".", "_", m[0]), text)
        return [(w.start(), w[0], f"{w[0]}x") for w in words], code
    if language in ("vue", "svelte"):
        outside = r"(?s)\A.*?<script[^>]*>|</script>.*?(?:<script[^>]*>|\Z)"
        text = re.sub(outside, lambda m: re.sub(".", " ", m[0]), text)
    if language == "elixir":  # Its docstrings are comments too.
        doc = r'(?s)@\w*doc +(?:~[sS])?(?:""".*?"""|[^\n]*)'
        text = re.sub(doc, lambda m: re.sub(".", " ", m[0]), text)
    lexer = get_lexer_by_name(_LEXERS.get(language, language), stripnl=False, ensurenl=False)
    tokens, code, at = [], [], 0
    for kind, value in lexer.get_tokens(text):
        is_comment = kind in String.Doc or (kind in Comment and kind not in Comment.Preproc)
        if is_comment:
            code.append(re.sub(".", " ", value))
        else:
            code.append(value.replace("\n", "_") if kind in String else value)
            if value in _SWAP and (kind in Operator or kind in Keyword):
                tokens.append((at, value, _SWAP[value]))
            elif kind in Number and value.isdigit():
                tokens.append((at, value, str(int(value) + 1)))
            elif re.fullmatch(r"\w+", value) and (kind in Name or kind in Keyword):
                tokens.append((at, value, f"{value}x"))
            elif word := re.search(r"[A-Za-z]\w*", re.split("/[/*]", value)[0]):
                tokens.append((at + word.start(), word[0], f"{word[0]}x"))
        at += len(value)
    return tokens, "".join(code)


def definitions(language: str, code: str) -> Iterator[tuple[str, int, int, int]]:
    """Each with its name, the offset of that, and its start and end."""
    lines = code.split("\n")
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    indents = [len(line) - len(line.lstrip()) for line in lines]
    pattern = re.compile(HEADINGS[language])
    for number, line in enumerate(lines):
        stop = starts[min(len(lines), number + 1 + (language == "rst"))] - 1
        found = pattern.match(code, starts[number] + indents[number], stop)
        if not found or re.match(_NO_NAME, found[found.lastindex]):
            continue
        first = last = number
        if re.match(r"\s*(?:return|else|new|throw|await)\b", line):
            continue
        while first and re.match(
            rf"\s{{{indents[number]}}}(?:@\w|#\[|\[[A-Z]|template)", lines[first - 1]
        ):
            if language in ("ruby", "elixir", "toml") or re.search("[;{}=]$", lines[first - 1]):
                break
            if pattern.match(lines[first - 1].strip()):
                break
            first -= 1
        for later in range(number + 1, len(lines)):
            text = lines[later].strip()
            if language in ("markdown", "rst"):
                if re.match(
                    r"#+ |.+\n[-=]{3}" if language == "markdown" else r".*\n[-=~^`*]{3}",
                    code[starts[later] :][:300],
                ):
                    break
            elif re.match("# *define", lines[later]) and lines[last].rstrip() in ("}", "};"):
                break
            elif not text or (text[0] == "#" and language in ("c", "cpp", "csharp", "swift")):
                continue
            elif language == "sql":
                if re.match(
                    r"(?i)create|alter|drop|grant|insert|comment|do |go$|/$|delim", lines[later]
                ):
                    break
            elif line.startswith("#define") and not lines[last].endswith("\\"):
                break
            elif indents[later] <= indents[number]:
                goes_on = re.match(r"[)\]}{]|end\b" if language != "yaml" else "- ", text)
                if (
                    indents[later] < indents[number]
                    or not goes_on
                    or _is_over(language, code[starts[first] : starts[later]])
                ):
                    break
            last = later
            if (
                language == "sql"
                and re.match(r"(?i)\s*create (?:table|view|index)", line)
                and ";" in text
            ):
                break
        if language == "sql" and line.rstrip().endswith(";"):
            last = number
        yield found[found.lastindex], found.start(found.lastindex), starts[first], starts[last + 1]


def _is_over(language: str, text: str) -> bool:
    """Whether a closing brace after this text must be another's, such as a namespace's."""
    return language == "cpp" and text.rstrip()[-1:] in "};" and text.count("{") == text.count("}")


def extents(
    language: str, text: str, code: str, version: FileVersion, tally: Counter
) -> list[Extent]:
    found = []
    for name, at, start, end in definitions(language, code):
        line = text.count("\n", 0, at) + 1
        holders = [
            symbol.name
            for symbol in version.symbols.values()
            if re.search(rf"(?:^|\.|test ){re.escape(name)}$", symbol.name)
            and any(first <= line <= last for first, last in symbol.spans)
        ]
        tally["definitions"] += 1
        tally["found"] += bool(holders)
        found += [Extent(max(holders, key=len), start, end)] if holders else []
    return found


def markup_tokens(text: str) -> list[tuple[int, str, str]]:
    skipped = r"(?s:<script.*?</script>|<!--.*?-->|/\*.*?\*/)|(?<!\S)//.*|</?\w+"
    words = re.finditer(rf"{skipped}|(\b[A-Za-z]\w*)", text)
    return [(word.start(), word[0], f"{word[0]}x") for word in words if word[1]]


def mutate(repo: Repo, path: str, language: str, chance: random.Random, show: bool) -> Counter:
    text = syntax.clean((repo.root / path).read_bytes()).decode(errors="replace")
    tree, tally = Files(repo, path), Counter(files=1)
    tree.write(text)
    original = tree.version(path)
    tally["errors"] = int(original.has_errors)
    tokens, code = lexed(language, text)
    found = extents(language, text, code, original, tally)
    choices = [(e, [t for t in tokens if e.start <= t[0] < e.end]) for e in found]
    if language in ("vue", "svelte"):
        choices += [(Extent("default", 0, len(text)), markup_tokens(text))] * (len(found) // 3 + 1)
    choices = [choice for choice in choices if choice[1]]
    for extent, inside in chance.sample(choices * 2, min(PER_FILE, 2 * len(choices))):
        # A misparse most often drops the start of a definition, or its end.
        at, old, new = chance.choice(chance.choice([inside, inside, inside[:6], inside[-3:]]))
        apart = [
            e for e in found if not _overlap(e.symbol, extent.symbol, original, text, at, found)
        ]
        near = [e for e in apart if e.end <= extent.start][-1:]
        near += [e for e in apart if e.start >= extent.end][:1]
        tree.write(text)
        anchors = [{"file": path, "symbol": each.symbol} for each in (extent, *near)]
        baselines = [tree.baseline(anchor) for anchor in anchors]
        if chance.random() < 0.5:  # As a mined claim has them.
            baselines = [{key: b[key] for key in ("file", "symbol", "blob")} for b in baselines]
        tree.write(text[:at] + new + text[at + len(old) :])
        judge = ClaimJudge(tree)
        stale = [
            judge.anchor(a, [b]).reason in STALE for a, b in zip(anchors, baselines, strict=True)
        ]
        tally.update(mutations=1, missed=not stale[0], neighbours=len(near), flagged=sum(stale[1:]))
        wrong = [f"MISSED {extent.symbol}"] * (not stale[0])
        wrong += [
            f"flagged {e.symbol}" for e, is_stale in zip(near, stale[1:], strict=True) if is_stale
        ]
        if wrong and show:
            number = text.count("\n", 0, at)
            line = text.split("\n")[number].strip()[:80]
            print(f"  {repo.root.name}/{path}:{number + 1} {old} -> {new} in {line!r}: {wrong}")
    return tally


def _overlap(
    other: str, changed: str, version: FileVersion, text: str, at: int, found: list[Extent]
) -> bool:
    """Whether a symbol is rightly flagged too: it, or a constant that it reads, has the token."""
    holders = [e.symbol for e in found if e.start <= at < e.end]
    if f"{other}.".startswith(f"{changed}.") or changed.startswith(f"{other}."):
        return True
    own = " ".join(text[e.start : e.end] for e in found if e.symbol == other)
    constants = {name for name, symbol in version.symbols.items() if symbol.kind == "constant"}
    reads = any(re.search(rf"\b{re.escape(c.rpartition('.')[2])}\b", own) for c in constants)
    return other in holders or (reads and not constants.isdisjoint(holders))


def corpus(roots: list[Path], chance: random.Random) -> dict[str, list[tuple[Repo, str]]]:
    """By language, small files from each repository in turn."""
    found: dict[str, dict[Path, list[tuple[Repo, str]]]] = {}
    for root in roots:
        repo, paths = Repo.find(root), git(root, "ls-files", "-z").split("\0")[:-1]
        for path in chance.sample(paths, len(paths)):
            file, language = root / path, syntax.language_of(path)
            if language and file.is_file() and file.stat().st_size <= MAX_BYTES:
                if path.endswith(".h") and any(each.endswith(".cc") for each in paths):
                    language = "cpp"
                if not is_generated(path):
                    found.setdefault(language, {}).setdefault(root, []).append((repo, path))
    return {
        language: [file for turn in zip_longest(*groups.values()) for file in turn if file]
        for language, groups in found.items()
    }


def show_row(language: str, tally: Counter) -> None:
    print(
        f"| {language} | {tally['mutations']} | {tally['missed']} "
        f"| {tally['flagged']} of {tally['neighbours']} "
        f"| {tally['errors']} of {tally['files']} "
        f"| {tally['found']} of {tally['definitions']} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--language", action="append", choices=HEADINGS)
    parser.add_argument("--mutations", type=int, default=500, help="for each language")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print each wrong verdict")
    args = parser.parse_args()
    files = corpus(args.repositories, random.Random(args.seed))
    print("| Language | Mutations | Still fresh | Neighbours flagged | Files with errors | Found |")
    total = Counter()
    for language in args.language or HEADINGS:
        tally, chance = Counter(), random.Random(args.seed)
        for repo, path in islice(files.get(language, []) * 10, 2000):
            if tally["mutations"] < args.mutations:
                tally.update(mutate(repo, path, language, chance, args.show))
        show_row(language, tally)
        total += tally
    show_row("all", total)


if __name__ == "__main__":
    main()
