"""Judging words: whether they correct, choose or guess, and whether they will hold tomorrow.

Anything that might be a decision becomes a candidate. Only a sentence that states a rule or a
choice, and can be understood away from its conversation, is durable.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from greplica_git.sessions import phrases as says
from greplica_git.sessions.events import Manner
from greplica_git.sessions.gist import gist
from greplica_git.sessions.speech import MAX_PROSE, prose_passages, sentences
from greplica_git.text.secrets import redact

MAX_QUOTE = 500
_STEERING = ("rejection", "interrupt", "mid_turn")
_BRIEF = 400  # A longer message with no objection in it sets a task.


class Reading(NamedTuple):
    gate: str
    quote: str
    what: str  # The part of the quote that states the decision.
    tags: list[str]
    durable: bool


class Sentence(NamedTuple):
    passage: str
    start: int
    end: int
    whole: str  # In its `plain` form.
    said: str  # The same, without its lead-in.

    @property
    def text(self) -> str:
        return self.passage[self.start : self.end].strip()

    @property
    def asks(self) -> bool:
        return "?" in self.whole[-4:] or bool(says.QUESTION.match(self.said))


def read_prompt(passages: list[str], manner: Manner, *, follows_work: bool) -> Reading | None:
    """The correction or choice in a user's message, if it may hold one."""
    found = [sentence for passage in passages for sentence in _split(passage)]
    steers = manner in _STEERING
    objects = any(map(_objects, found[:3]))
    brief = sum(map(len, passages)) <= _BRIEF
    pushes = steers or (follows_work and objects)
    rules = [sentence for sentence in found if _is_durable(sentence, pushes)]
    corrects = pushes or (follows_work and brief and any(map(_opposes, rules)))
    telling = rules or [sentence for sentence in found if _is_telling(sentence, pushes)]
    if not telling:
        return None
    if not corrects and not rules and not any(map(_chooses, telling)):
        if not follows_work:
            return None
        corrects = True
    first = telling[0]
    tags = [manner] if steers else ["pushback"] if corrects else []
    if any(says.PROHIBITION.search(sentence.said) for sentence in telling):
        tags.append("prohibition")
    if any(says.REVERSAL.search(sentence.whole) for sentence in found[:3]):
        tags.append("reversal")
    what = _statement(first, found, rules)
    return Reading(
        "correction" if corrects else "choice", _around(first, what), what, tags, bool(rules)
    )


def read_reply(text: str) -> Iterator[Reading]:
    """The silent decisions, choices and changes of course in an agent's message."""
    if not says.WORTH_READING.search(text.lower()):
        return
    found = [s for passage in prose_passages(redact(text)[:MAX_PROSE]) for s in _split(passage)]
    for sentence, following in zip(found, [*found[1:], None], strict=False):
        if sentence.asks or says.OPENLY.search(sentence.whole):
            continue
        quote, said = sentence.text, sentence.said
        what = _trimmed(quote).rstrip(":")
        durable = len(gist(what)) >= 2 and not says.CHORE.search(said)
        if tags := [tag for tag, pattern in says.SILENT.items() if pattern.search(said)]:
            if not (following and following.asks):
                yield Reading("silent", quote, what, tags, durable)
        elif says.CHOICE.search(said) and says.REASON.search(said):
            yield Reading("choice", quote, what, [], durable)
        if says.PIVOT.search(said):
            yield Reading("dead_end", quote, what, [], durable)


def reason_in(quote: str) -> str | None:
    found = re.search(r"\b(?:because|since) ((?:[^.!?\n]|\.(?=\w)){8,300})", quote, re.IGNORECASE)
    return found[1].strip().rstrip(":") if found else None


def alternatives_in(what: str) -> list[str]:
    return [found.strip() for found in says.ALTERNATIVE.findall(what)]


def _split(passage: str) -> Iterator[Sentence]:
    for start, end in sentences(passage):
        text = passage[start:end]
        yield Sentence(passage, start, end, says.plain(text), says.plain(_trimmed(text)))


def _trimmed(text: str) -> str:
    lead_in = says.LEAD_IN.match(text)
    return text[lead_in.end() if lead_in else 0 :].strip()


def _objects(sentence: Sentence) -> bool:
    return bool(says.OBJECTION.search(sentence.whole) or says.REVERSAL.search(sentence.whole))


def _opposes(sentence: Sentence) -> bool:
    patterns = (says.PROHIBITION, says.STANDING, says.CONTRAST, says.DENIAL)
    return any(pattern.search(sentence.said) for pattern in patterns)


def _chooses(sentence: Sentence) -> bool:
    said = sentence.said
    picks = says.CHOICE.search(said) or says.LASTING_ORDER.search(said)
    return bool(says.CHOICE.search(said) or (picks and says.REASON.search(said)))


def _is_telling(sentence: Sentence, pushes: bool) -> bool:
    """Whether a sentence is worth a candidate: it is more than a question or a chore."""
    said = sentence.said
    if sentence.asks:
        proposes = re.search(r"\b(?:can|could|should)(?:nt)? (?:we|you|it|this)\b", said)
        return bool(
            says.REQUEST.match(said)
            or (says.OBJECTION.search(said) and not said.startswith(("why did", "what", "how")))
            or (proposes and says.CONTRAST.search(said))
            or (pushes and not says.QUESTION.match(said) and len(gist(said)) > 2)
        )
    if says.OBJECTION.search(said) or says.REVERSAL.search(said):
        return True
    if says.CHORE.match(said) and not says.CONTRAST.search(said):
        return False
    if pushes:
        return len(gist(said)) >= 2 or _opposes(sentence)
    cues = (says.NORM, says.WISH, says.CHOICE)
    opposed = (
        says.PROHIBITION.search(said) or says.CONTRAST.search(said) or says.STANDING.search(said)
    )
    return bool(opposed or says.CHANGE.match(said) or any(cue.search(said) for cue in cues))


def _is_durable(sentence: Sentence, pushes: bool) -> bool:
    said = sentence.said
    if request := says.REQUEST.match(said):
        said = said[request.end() :]
        if not says.CONTRAST.search(said) or said.count("?") > 1:
            return False
    elif sentence.asks or "?" in said:
        return False
    # A reason may well speak of the moment, or with doubt. The rule itself may not.
    rule = says.REASON.split(said)[0] or said
    if (
        len(gist(rule)) < 2
        or said.endswith(":")
        or says.DOUBT.search(rule)
        or says.POINTING.search(rule)
    ):
        return False
    if says.STANDING.search(rule):
        return True
    if says.PASSING.search(rule) or says.CHORE.search(rule):
        return False
    if says.PROHIBITION.search(rule):
        return True
    norm = says.NORM.search(rule) and not says.VAGUE_SUBJECT.match(rule)
    directs = norm or says.ORDER.search(rule) or says.WISH.search(rule) or says.CHOICE.search(rule)
    if says.CONTRAST.search(rule) or says.DENIAL.search(rule):
        return bool(directs or says.NORM.search(rule) or (pushes and _denies(sentence)))
    if says.CHOICE.search(rule) or says.LASTING_ORDER.search(rule):
        return pushes or rule != said
    return bool(pushes and norm)


def _denies(sentence: Sentence) -> bool:
    """As in "No, the timeout is in milliseconds, not seconds"."""
    return sentence.whole != sentence.said and ", not " in sentence.said


def _statement(first: Sentence, found: list[Sentence], rules: list[Sentence]) -> str:
    """A sentence, with those right after it that go on with the rule or say what to do instead."""
    end = first.end
    for later in found[found.index(first) + 1 :]:
        goes_on = later in rules or (says.LASTING_ORDER.match(later.said) and not later.asks)
        if later.passage is not first.passage or not goes_on or later.end - first.start > MAX_QUOTE:
            break
        end = later.end
    return _trimmed(first.passage[first.start : end]) or first.text


def _around(sentence: Sentence, what: str) -> str:
    """As many whole sentences around a statement as a quote has room for."""
    passage = sentence.passage
    start, end = sentence.start, passage.index(what, sentence.start) + len(what)
    spans = list(sentences(passage))
    start = next((s for s, _ in spans if s < start and end - s <= MAX_QUOTE), start)
    end = max([end, *(e for _, e in spans if e - start <= MAX_QUOTE)])
    return passage[start:end].strip()
