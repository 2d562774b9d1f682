"""Choosing the few sentences of a body that are worth keeping, and wording them."""

from typing import NamedTuple

from greplica_git.ingest.messages import vocabulary as cues
from greplica_git.ingest.messages.sentences import Sentence, capitalised
from greplica_git.text.words import STOP_WORDS

MAX_LENGTH = 360
MAX_SENTENCES = 3
_EXPLAINING = cues.table("why reason rationale motivation problem cause root+cause decision")


class Passage(NamedTuple):
    """Consecutive sentences."""

    sentences: tuple[Sentence, ...]
    score: float

    def has(self, table: frozenset[str]) -> bool:
        return any(sentence.has(table) for sentence in self.sentences)

    def quote(self, text: str) -> str:
        return text[self.sentences[0].start : self.sentences[-1].end]


def best_passage(body: list[Sentence], summary: str) -> Passage | None:
    """The passage that best explains the subject. Authors put what matters first."""
    topic = {word[:5] for word in cues.words_of(summary) if word not in STOP_WORDS}
    values = [_value(sentence, topic) if sentence.usable else 0.0 for sentence in body]
    best = None
    for first, opening in enumerate(body):
        at_top = first == 0 and opening.block.opens
        if not values[first] or not (at_top or _stands_apart(opening, topic)):
            continue
        score = 1.5 if at_top else -0.3 * first - (opening.start != opening.block.start)
        for last in _extents(body, first):
            score += values[last] * 0.7 ** (last - first)
            if values[last] and score > (best.score if best else 0.5):
                best = Passage(tuple(body[first : last + 1]), score)
    return best


def passage_around(body: list[Sentence], index: int) -> Passage | None:
    """One sentence, with those before it that it leans on."""
    for first in range(index, max(-1, index - MAX_SENTENCES), -1):
        if index not in _extents(body, first):
            break
        if not body[first].leans or (first == 0 and body[0].block.opens):
            return Passage(tuple(body[first : index + 1]), 0)
    return None


def _extents(body: list[Sentence], first: int) -> range:
    """The indexes at which a passage that begins at `first` may end."""
    last, length = first, 0
    for sentence in body[first : first + MAX_SENTENCES]:
        length += len(sentence.text)
        joined = last == first or _follows(body[last - 1], sentence)
        if not sentence.usable or not joined or length > MAX_LENGTH:
            break
        last += 1
    return range(first, last)


def _follows(before: Sentence, after: Sentence) -> bool:
    """Whether no more than a blank line or a bullet lies between them."""
    return before.block == after.block or (
        before.block.kind == after.block.kind and after.start - before.end <= 6
    )


def _stands_apart(sentence: Sentence, topic: set[str]) -> bool:
    """Whether it can follow the subject directly, though the author wrote more in between."""
    on_topic = sum(word[:5] in topic for word in set(sentence.words))
    explains = sentence.block.label in _EXPLAINING and sentence.start == sentence.block.start
    return not sentence.leans and (explains or on_topic >= min(2, len(topic)))


def _value(sentence: Sentence, topic: set[str]) -> float:
    """How much it adds to the subject. Nothing, if it only says the same again."""
    new = {word for word in sentence.words if word[:5] not in topic} - STOP_WORDS
    reason = sentence.has(cues.REASON) or sentence.block.label in _EXPLAINING
    if len(new) < (2 if reason or sentence.has(cues.HARM) else 4):
        return 0
    return (
        0.5
        + 1.5 * reason
        + 1.0 * sentence.is_rule
        + 0.7 * sentence.has(cues.HARM)
        + 0.7 * sentence.has(cues.CHOICE)
        + 0.5 * sentence.is_remedy
    )


def worded(passage: Passage, body: list[Sentence], is_fix: bool) -> str:
    """The passage, with a lead-in wherever old behaviour could be taken for today's."""
    parts, dated = [], False
    for sentence in passage.sentences:
        lead = "" if dated else _lead(sentence, body, is_fix)
        if sentence.is_remedy and dated and not sentence.has(cues.AFTER):
            lead = "The change: "
        dated = not sentence.is_remedy and (dated or bool(lead))
        parts.append(lead + capitalised(sentence.text))
    return " ".join(parts)


def _lead(sentence: Sentence, body: list[Sentence], is_fix: bool) -> str:
    if sentence.has(cues.THEN):
        return "Before the change: "
    if sentence.is_remedy or sentence.is_rule or sentence.has(cues.BEFORE):
        return ""
    earlier = [other for other in body if other.start < sentence.start]
    harm = sentence.has(cues.HARM)
    if any(other.is_remedy for other in earlier) and not harm:
        return ""
    if is_fix and harm:
        return "The problem at the time: "
    remedied = any(other.is_remedy for other in body[len(earlier) + 1 :] if other.usable)
    about_change = not earlier and sentence.words[0] in ("this", "so", "to", "because", "since")
    return "At the time: " if (is_fix or harm or remedied) and not about_change else ""


def whole_note(note: list[Sentence]) -> Passage | None:
    """As much of a labelled note as fits."""
    kept = len(_extents(note, 0))
    return Passage(tuple(note[:kept]), 0) if kept else None
