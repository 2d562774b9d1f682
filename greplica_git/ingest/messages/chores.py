"""Housekeeping: subjects that are not about what the code does."""

import re

from greplica_git.ingest.messages.subject import BEHAVIOURAL, Subject
from greplica_git.ingest.messages.vocabulary import phrases_of, table, verb_of, words_of
from greplica_git.text.words import STOP_WORDS

_CHORE_TYPES = table("build chore ci docs release style test")
_CHORE_SCOPES = table("""
    deps deps-dev dev-deps ci docs doc test tests lint release readme changelog example examples
    playground pre-commit cargo msrv pkg brew makefile benchsuite typing golangci snap gitignore
""")
# Housekeeping, wherever in the subject it is named.
_CHORES = table("""
    typo typos spelling misspelling misspelled misspellings grammar wording reword rephrase
    docstring docstrings readme changelog release+notes copyright codespell punctuation doc+comment
    doc+comments code+comment code+comments in+comment in+comments in+a+comment in+docs from+docs
    in+doc in+the+docs to+docs in+documentation man+page manpage lint linter linting lints clippy
    flake8 mypy pyright pylint ruff eslint prettier rubocop gofmt rustfmt pep8 pep-8 noqa pre-commit
    pyupgrade shellcheck staticcheck golangci-lint coverity code+style coding+style style+fixes
    style+fix code+formatting reformat reformatted cosmetic nit nits tidy tidy-up tidy-ups tidying
    polish polishing housekeeping code+cleanup cleanups dead+code unused+code unused+import
    unused+imports unused+variable unused+variables compiler+warning compiler+warnings
    compile+warning compile+warnings compilation+warning compilation+warnings build+warning
    build+warnings compilation+error compile+error build+error type+hint type+hints type+annotation
    type+annotations typing flaky flakiness test+case test+cases unit+test unit+tests
    test+suite testsuite test+failure test+failures test+coverage regression+test in+tests in+test
    for+tests ci travis appveyor github+actions dependabot merge+conflict merge+conflicts
    review+comments review+feedback code+review pr+feedback initial+commit first+commit wip oops
    re-indent reindent fix+fallouts to+silence sanitizer+warning versionadded versionchanged
    forward+declarations and+docs magic+number linters golint golangci isort typeshed contributing
    in+the+documentation from+coverage version+pin makefile tox pytest rtd readthedocs
    tutorial from+tests test+env shfmt homebrew literal+syntax f-string f-strings parens
    better+types by+accident project+files mailing+list python+versions build+backend at+comments
    module+test typevar type+var flake8-bugbear linuxbrew links+everywhere broken+link
    missing_docs doc_cfg similar+code review+process
""")
_CHORES_UNLESS_STATED = table("annotation annotations consistently consistency")
# Housekeeping when it is the thing changed, though not in "strip comments from the input".
_CHORE_OBJECTS = table("""
    doc docs documentation comment comments test tests testing example examples tutorial coverage
    whitespace indentation formatting style link links license dependencies dependency deps
    requirements todo todos note notes tip imports warnings cleanup faq benchmarks
""")
EDITING = table("""
    add adjust change correct delete drop enhance expand extend fix improve make move refactor
    remove rename restore rewrite simplify update
""")
_CHORE_OPENINGS = table("""
    bump bumped bumps bumping merge+branch merge+pull merge+remote-tracking merge+tag merge+master
    merge+main merged fixup squash amend document documented documenting clarify clarified explain
    mention describe demonstrate cleanup cleanups clean+up cleaned+up cleaning minor small cosmetic
    test tests testing stabilize deflake prepare prep reorganize reorder reapply regenerate
    deploying various misc some more
""")
_DEAD = table(
    "unused useless dead obsolete outdated stray leftover unreachable defunct"
    " vestigial superfluous commented"
)
_UPGRADE = re.compile(
    r"(?i)(?:updat|upgrad|downgrad|pin|unpin|sync|vendor)\w* (?:to )?(?:\S+ ){0,4}?"
    r"(?:(?:to |from )?[v^~]?\d+\.[\dx]|to v?\d|(?:to )?latest|versions?$|\S+/\S+$|crates?$)"
    r"|(?:update|upgrade)d? \S+$|s/\S+/|\S+ -> \S+$"
)
REMOVING = table("remove drop delete eliminate")


def is_chore(subject: Subject) -> bool:
    """Whether the change is to docs, tests, tooling, dependencies or the look of the code."""
    if subject.type in _CHORE_TYPES or (subject.scope or "").lower() in _CHORE_SCOPES:
        return True
    words = words_of(subject.summary)
    if not words or is_release(subject) or _UPGRADE.match(subject.summary):
        return True
    if not _CHORES.isdisjoint(phrases_of(words)):
        return True
    stated = subject.type in BEHAVIOURAL
    if not stated and not _CHORES_UNLESS_STATED.isdisjoint(words):
        return True
    if words[0] == "bump" or (
        not stated and (words[0] in _CHORE_OPENINGS or " ".join(words[:2]) in _CHORE_OPENINGS)
    ):
        return True
    if not stated and any(word.startswith(("example", "test_")) for word in words):
        return True
    verb, changed = verb_of(words[0]), _object(words[1:])
    if verb in REMOVING and not stated and not _DEAD.isdisjoint(changed):
        return True
    if verb and verb not in EDITING:
        return False
    last = (changed if verb else _object(words))[-1:]
    return not _CHORE_OBJECTS.isdisjoint(last) and not (stated and len(changed) > 1)


def is_release(subject: Subject) -> bool:
    return subject.type == "release" or bool(
        re.fullmatch(
            r"(?i)(?:(?:bump|releas|prepar|start|publish|tag|version|begin)\w* (?:\S+ ){0,4})?"
            r"(?:[\w@/-]+[ @-])?v?\d+\.\d+[\w.+-]*(?: (?:release|GA|RC ?\d|final))?"
            r"|bump(?:ed)? (?:the )?version\b.*|version (?:bump|packages)|(?:new )?release",
            subject.summary,
        )
    )


def _object(words: list[str]) -> list[str]:
    """The words up to the first preposition or conjunction."""
    kept = [word for word in words if word not in ("a", "an", "the", "some", "more", "few")]
    ends = (i for i, word in enumerate(kept) if word in STOP_WORDS or word == "regarding")
    return kept[: next(ends, len(kept))]
