"""Taking a subject line apart: `type(scope)!: summary`, `area: summary`, `[area] summary`."""

import re
from typing import NamedTuple

from greplica_git.ingest.messages.vocabulary import VERBS, table

_SPELLINGS = {
    "build": "build deps dep dependencies dependency",
    "chore": "chore chores misc wip cleanup tidy-up meta dx",
    "ci": "ci workflow workflows github gha travis",
    "docs": "docs doc documentation readme changelog man example examples",
    "feat": "feat feature enh",
    "fix": "fix fixes fixed bug bugfix hotfix security",
    "perf": "perf performance optimization",
    "refactor": "refactor refactoring ref",
    "release": "release",
    "revert": "revert",
    "style": "style lint fmt rustfmt clippy typo",
    "test": "test tests testsuite pytest bench benchmarks",
}
_TYPES = {word: name for name, words in _SPELLINGS.items() for word in table(words)}
BEHAVIOURAL = ("feat", "fix", "perf")  # The author says that behaviour changes.
# Prefixes that name no part of the code.
_NO_AREA = table("breaking breaking+change important note decision minor patch major all")

_TICKET = r"[A-Z][A-Z0-9]{1,9}-\d+"
_LEADING = re.compile(
    rf"(?:[^\w\s`'\"\[(<$.#@/~*-]+ ?|:\w+: ?|\[(?:{_TICKET}|#\d+)\]:? ?|(?:{_TICKET}|gh-\d+|#\d+): "
    rf"|(?!UTF|SHA|ISO|RFC|CVE|AES){_TICKET} (?:- )?"
    r"|(?i:fix\w{0,3}|refs) (?:#|issue )\d+ ?[-:,]+ |[*-] )+"
)
_PREFIX = re.compile(
    r"(?P<word>[\w./,@*{}+-]{1,40}(?:,? [\w./-]{1,20}){0,2}?)(?: ?\((?P<scope>[^()]{0,60})\))?"
    r"(?P<bang>!)? ?: +|\[(?P<tag>[^\]]{1,40})\]:? *"
)
_ISSUE = rf"(?:[\w.-]{{1,40}}/[\w.-]{{1,40}})?#\d+|{_TICKET}(?<!UTF-8)(?<!UTF-16)|gh-\d+"
_CLOSING = r"(?i:(?:clos|fix|resolv)(?:e|es|ed)?|refs?|see|re|issue|for|from|in|of):? ?"
_REFERENCES = re.compile(
    rf" ?[(\[](?:(?:{_CLOSING})?(?:{_ISSUE})[,; ]{{0,2}}(?:and )?)+[)\]]"
    r"| ?\[(?i:skip ci|ci skip)\]"
    rf"|(?:[,.;]? (?:- )?(?:{_CLOSING})?(?:[\w/-]{{0,60}}#\d+),?){{1,6}}\.?(?=$| \(#)"
)
_EMAIL = re.compile(r" ?<?(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]+)*\.[A-Za-z]{2,}\b>?")


class Subject(NamedTuple):
    type: str | None
    scope: str | None
    summary: str
    breaking: bool


def read_subject(line: str) -> Subject:
    rest = without_references(line)
    kind, scopes, breaking = None, list[str](), False
    for _ in range(3):
        if leading := _LEADING.match(rest):
            rest = rest[leading.end() :]
        prefix = _PREFIX.match(rest)
        if not prefix or prefix.end() == len(rest):
            break
        name = prefix["word"] or prefix["tag"]
        word = name.lower()
        if named := _TYPES.get(word) or _TYPES.get(word.partition("/")[0]):
            kind = kind or named
        elif kind or (" " in word and (scopes or word.split()[0] in VERBS)):
            break  # The colon belongs to the sentence.
        elif word not in _NO_AREA:
            scopes.append(name)
        if prefix["scope"]:
            scopes.append(prefix["scope"].strip())
        breaking |= bool(prefix["bang"]) or word.startswith("breaking")
        rest = rest[prefix.end() :]
    return Subject(kind, "/".join(scopes) or None, rest.strip(), breaking)


def without_references(text: str) -> str:
    """The text with no e-mail address, and no issue number that it can do without."""
    if "@" in text:
        text = _EMAIL.sub("", text)
    return _REFERENCES.sub("", text) if "#" in text or "(" in text or "[" in text else text
