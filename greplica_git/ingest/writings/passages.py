"""Selection of the sentences that give a reason, a warning, an invariant or a workaround."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

from greplica_git.ingest.messages import vocabulary as cues
from greplica_git.ingest.messages.blocks import Block, plain
from greplica_git.ingest.messages.sentences import Sentence, capitalised, sentences
from greplica_git.schema.objects import Anchor, ClaimKind
from greplica_git.text import reasons
from greplica_git.text.words import content_words

MAX_LENGTH = 400
MOST_IN_FILE = 200
_MAX_SENTENCES, _MOST_READ = 3, 400
_FEWEST_WORDS = 5
# Work still to do, doubt, and talk about another part of the page.
_CHATTER = cues.table("""
    todo fixme xxx i'm i've i'd my maybe perhaps not+sure i+think hopefully the+following
    as+follows like+this like+so see+below see+above copyright warranty license licensed
    for+now probably
""")
_FLAGS: dict[str, ClaimKind] = {"important": "requirement", "warning": "risk"}  # Labels.
_GOES_ON = cues.LEANING - cues.table("this it it's because to+avoid for+example the+first")
_MARKUP = re.compile(r"::(?: |$)|^[:@]\w|^\.\. |\{[%{@]|[{};]\.?$|\) \{")
# Cue words that give a time, an order, a condition or a usage instead of a reason.
_NO_REASON = re.compile(
    r"(?i)(?<![,(;]) since (?:the|a) "
    r"(?!(?:\S+ ){1,4}(?:is|are|has|have|was|can|may|will|does|do)\b)"
    r"|\b(?:do|does|doing|did|if|or|and|even) so\b|\bso(?: far| on| much| many| long|-| as\b)|^so\b"
    r"|(?<!^)(?<!^in )\bthis way|\b(?:so|would) you\b"
    r"|in order,|^in order to|\byou\b[^,]{0,60} in order to|\b(?:when|whether|if)\b[^,.;]{0,80} "
    r"(?:because(?: of| the call)?|due to)\b(?=[^,]*$)|^when [^,]{0,60} because of"
    r"|\b(?:be|an?) invariant|\bor because|\bthe reason (?:for|why|of)\b(?! th)"
)
_KINDS: tuple[tuple[frozenset[str], ClaimKind], ...] = (
    (reasons.WARNING, "risk"),
    (reasons.RULE, "requirement"),
    (reasons.CHOICE, "decision"),
)


class Excerpt(NamedTuple):
    """A run of consecutive sentences, with its offsets in the prose."""

    start: int
    end: int
    text: str
    kind: ClaimKind
    block: Block


class Passage(NamedTuple):
    """An excerpt with its location and anchors, ready to become a claim."""

    file: str
    line: int
    quote: str  # As the file has it, with the marks of a comment between its lines.
    said: str  # Its words alone, which make the claim's id.
    lead: str  # What a claim puts before them, so that they stand alone.
    kind: ClaimKind
    anchors: list[Anchor]


def excerpts(
    text: str, blocks: list[Block], tells: Callable[[Sentence], bool]
) -> Iterator[Excerpt]:
    """Yield each sentence that `tells` accepts, with its needed context and its continuation."""
    read = islice(sentences(text, tuple(blocks), _CHATTER), _MOST_READ)
    for block, grouped in groupby(read, lambda sentence: sentence.block):
        group = [s._replace(usable=s.usable and not _MARKUP.search(s.text)) for s in grouped]
        done = 0
        for at, sentence in enumerate(group):
            if at >= done and sentence.usable and tells(sentence):
                first, last = _opening(group, at, done), at
                if first is None or _length(group[first : at + 1]) > MAX_LENGTH:
                    continue
                while _goes_on(group, first, last + 1, tells):
                    last += 1
                done = last + 1
                if excerpt := _excerpt(group[first:done], block):
                    yield excerpt


def explains(sentence: Sentence) -> bool:
    """Return whether a sentence gives a reason, or opens a "Warning" or "Important" block."""
    if sentence.block.label in _FLAGS and sentence.start == sentence.block.start:
        return True
    if not reasons.is_reasoned(sentence.phrases):
        return False
    rest, count = _NO_REASON.subn(" _ ", sentence.text)
    return not count or reasons.is_reasoned(cues.phrases_of(cues.words_of(rest)))


def _opening(group: list[Sentence], at: int, done: int) -> int | None:
    """Return the index where an excerpt must start for sentence `at` to make sense, or None."""
    first = at
    while first and (group[first].leans or _refers_back(group[first])):
        first -= 1
        if first < done or at - first >= _MAX_SENTENCES or not group[first].usable:
            return None
    if not first and not group[0].block.opens and group[0].opens_with(_GOES_ON):
        return None
    # A paragraph's first sentence says what the second is about.
    is_second = first == 1 and not done and group[0].usable and at < _MAX_SENTENCES
    return 0 if is_second and _length(group[: at + 1]) <= MAX_LENGTH * 0.7 else first


def _refers_back(sentence: Sentence) -> bool:
    return not {"this", "that", "these", "it", "them", "so"}.isdisjoint(sentence.words[:6])


def _goes_on(group: list[Sentence], first: int, at: int, tells: Callable[[Sentence], bool]) -> bool:
    if at >= len(group) or at - first >= _MAX_SENTENCES or not group[at].usable:
        return False
    concludes = group[at].words[0] in ("so", "therefore", "thus", "hence", "instead", "otherwise")
    return (concludes or tells(group[at])) and _length(group[first : at + 1]) <= MAX_LENGTH


def _length(some: list[Sentence]) -> int:
    return sum(len(sentence.text) + 1 for sentence in some)


def _excerpt(some: list[Sentence], block: Block) -> Excerpt | None:
    text = " ".join(capitalised(sentence.text) for sentence in some)
    text = re.sub(r" (?=[,.:;](?: |$))", "", text)  # Where a document's emphasis ended.
    if len(content_words(text)) < _FEWEST_WORDS:
        return None
    if block.label in _FLAGS and some[0].start == block.start:
        text = f"{block.label.capitalize()}: {text}"
    phrases = set[str]().union(*(sentence.phrases for sentence in some))
    kinds = [kind for table, kind in _KINDS if not table.isdisjoint(phrases)]
    kinds[:0] = [_FLAGS[block.label]] if block.label in _FLAGS else []
    return Excerpt(
        some[0].start, some[-1].end, plain(text), kinds[0] if kinds else "insight", block
    )
