"""Whether a subject is about the code's behaviour, and whether it says enough."""

import re

from greplica_git.ingest.messages.names import names_in
from greplica_git.ingest.messages.subject import Subject
from greplica_git.ingest.messages.vocabulary import phrases_of, table, verb_of, words_of
from greplica_git.text.words import STOP_WORDS, split_words

_CHORE_TYPES = table("build chore ci docs release style test")
_CHORE_SCOPES = table("""
    deps deps-dev dev-deps ci docs doc test tests lint release readme changelog example examples
    playground pre-commit cargo msrv pkg brew makefile
""")
# Housekeeping, wherever in the subject it is named.
_CHORES = table("""
    typo typos spelling misspelling misspelled misspellings grammar wording reword rephrase
    docstring docstrings readme changelog release+notes copyright codespell punctuation
    doc+comment doc+comments code+comment code+comments in+comment in+comments in+a+comment
    in+docs in+doc in+the+docs to+docs in+documentation man+page manpage
    lint linter linting lints clippy flake8 mypy pyright pylint ruff eslint prettier rubocop gofmt
    rustfmt pep8 pep-8 noqa pre-commit pyupgrade shellcheck staticcheck golangci-lint coverity
    code+style coding+style style+fixes style+fix code+formatting reformat reformatted cosmetic
    nit nits tidy tidy-up tidy-ups tidying polish polishing housekeeping code+cleanup cleanups
    dead+code unused+code unused+import unused+imports unused+variable unused+variables
    compiler+warning compiler+warnings compile+warning compile+warnings compilation+warning
    compilation+warnings build+warning build+warnings compilation+error compile+error build+error
    type+hint type+hints type+annotation type+annotations typing annotations
    flaky flakiness test+case test+cases unit+test unit+tests test+suite testsuite test+failure
    test+failures test+coverage regression+test in+tests in+test for+tests ci travis appveyor
    github+actions dependabot merge+conflict merge+conflicts review+comments review+feedback
    code+review pr+feedback initial+commit first+commit wip oops
""")
# Housekeeping when it is the thing changed, though not in "strip comments from the input".
_CHORE_OBJECTS = table("""
    doc docs documentation comment comments test tests testing example examples tutorial coverage
    whitespace indentation formatting style link links license dependencies dependency deps
    requirements todo todos note notes tip imports warnings cleanup faq benchmarks
""")
_EDITING = table("""
    add adjust change correct delete drop enhance expand extend fix improve make move refactor
    remove rename restore rewrite simplify update
""")
_CHORE_OPENINGS = table("""
    bump bumped bumps bumping merge+branch merge+pull merge+remote-tracking merge+tag merge+master
    merge+main merged fixup squash amend document documented documenting clarify clarified explain
    mention describe demonstrate tweak tweaks tweaked cleanup cleanups clean+up cleaned+up cleaning
    minor small cosmetic test tests testing stabilize deflake prepare prep reorganize reorder
    reapply regenerate deploying various misc some more
""")
_NEEDLESS = table("""
    unused unneeded unnecessary useless redundant superfluous dead obsolete outdated stray extra
    leftover duplicate duplicated old
""")
_UPGRADE = re.compile(
    r"(?i)(?:updat|upgrad|downgrad|pin|unpin|sync|vendor)\w* (?:to )?(?:\S+ ){0,4}?"
    r"(?:(?:to |from )?[v^~]?\d+\.[\dx]|to v?\d|(?:to )?latest|versions?$|\S+/\S+$|crates?$)"
    r"|(?:update|upgrade)d? \S+$"
)
# Words that could be said of any change.
_GENERIC = table("""
    bug bugs issue issues problem problems error errors code thing things stuff change changes case
    cases edge corner behavior behaviour logic handling implementation function functions method
    methods file files new old better proper properly correctly wrong incorrect bad broken missing
    small little bit minor several few various multiple many two one couple possible potential
    rare simple initial basic first final last general common internal internals related usage
    improvement improvements enhancement enhancements optimization optimizations performance perf
    refactoring feature features functionality option options flag flags regression type types
    name names variable variables helper helpers way attempt try up out back off work works
    consistent consistently consistency readability unnecessary redundant failure failures message
    messages version bugfix hotfix part support
""")


def is_chore(subject: Subject) -> bool:
    """Whether the change is to docs, tests, tooling, dependencies or the look of the code."""
    if subject.type in _CHORE_TYPES or (subject.scope or "").lower() in _CHORE_SCOPES:
        return True
    words = words_of(subject.summary)
    if not words or is_release(subject) or _UPGRADE.match(subject.summary):
        return True
    if not _CHORES.isdisjoint(phrases_of(words)):
        return True
    stated = subject.type in ("feat", "fix", "perf")  # The author says that behaviour changes.
    if not stated and (words[0] in _CHORE_OPENINGS or " ".join(words[:2]) in _CHORE_OPENINGS):
        return True
    verb, changed = verb_of(words[0]), _object(words[1:])
    if verb in ("remove", "delete", "drop") and not stated and _NEEDLESS.intersection(changed):
        return True
    if verb and verb not in _EDITING:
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


def specificity(subject: Subject) -> int:
    """How many things the summary names, apart from its verb."""
    words = split_words(re.sub(r"n't\b", "", subject.summary))
    if words and verb_of(words[0]):
        del words[0]
    named = {word for word in words if verb_of(word) not in _EDITING and not word.isdigit()}
    return len(named - STOP_WORDS - _GENERIC) + bool(names_in(subject.summary))


def _object(words: list[str]) -> list[str]:
    """The words up to the first preposition or conjunction."""
    kept = [word for word in words if word not in ("a", "an", "the", "some", "more", "few")]
    ends = (i for i, word in enumerate(kept) if word in STOP_WORDS or word == "regarding")
    return kept[: next(ends, len(kept))]
