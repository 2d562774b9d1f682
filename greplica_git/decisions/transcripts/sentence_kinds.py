"""Classification of messages as requests, corrections, choices or guesses, and as durable or not.

Anything that might be a decision becomes a candidate. Only a sentence that states a rule or a
choice, and can be understood away from its conversation, is durable.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from greplica_git.agents.events import Delivery
from greplica_git.decisions.transcripts import phrases as says
from greplica_git.decisions.transcripts import requests, typed_text
from greplica_git.decisions.transcripts.rule_likelihood import MIN_CLEAR_RULE_SCORE, rule_score
from greplica_git.decisions.transcripts.typed_text import (
    ChatSentence,
    split_sentences,
    strip_lead_in,
)
from greplica_git.text.gist import gist
from greplica_git.text.words import plain

MAX_QUOTE_CHARS = 500
_STEERING = ("rejection", "interrupt", "mid_turn")
_MAX_GIST_WORDS = 20  # A sentence with more content words says several things.
_OPENING_SENTENCES = 6  # The sentences in which a message reacts to the work before it.
_MAX_BRIEF_CHARS = 400  # A longer message with no objection in it sets a task.
_STATEMENT = re.compile(r"^we \w+ | (?:is|are|must|should) ")


class DetectedDecision(NamedTuple):
    """A possible decision found in a message, with the gate that it passed."""

    gate: str
    quote: str
    what: str  # The part of the quote that states the decision.
    tags: list[str]
    durable: bool


def read_message(
    passages: list[str], delivery: Delivery, *, follows_work: bool
) -> list[DetectedDecision]:
    """Return the rules that a user's message asks to keep, and any correction or choice in it."""
    found = requests.find_requests(split_sentences(passages))
    asked = [_read_request(request) for request in islice(found, requests.MAX_LISTED_RULES)]
    if not (overall := read_prompt(passages, delivery, follows_work=follows_work)):
        return asked
    same = [one for one in asked if one.what in overall.what or overall.what in one.quote]
    if overall.gate == "correction" and not any("request" in one.tags for one in same):
        # "No, never this. Always that." has two sides of one rule.
        for one in asked:
            if overall.durable and (both_sides := f"{overall.what} {one.what}") in overall.quote:
                overall, same = overall._replace(what=both_sides), [*same, one]
        if same[1:]:
            return [overall, *(one for one in asked if one not in same)]
    if not same:
        return [overall, *asked] if overall.durable or not asked else asked
    if len(same) == 1 and (same[0].durable or not overall.durable):
        # It has the words around it for a quote, and may go on to say what to do instead.
        one = same[0]
        goes_on = overall.durable and one.what in overall.what and one.quote.endswith(one.what)
        what = overall.what[overall.what.index(one.what) :] if goes_on else one.what
        both = DetectedDecision(
            "correction" if overall.gate == "correction" else one.gate,
            overall.quote if one.quote in overall.quote else one.quote,
            what,
            list(dict.fromkeys([*overall.tags, *one.tags])),
            one.durable,
        )
        return [both if other is one else other for other in asked]
    return asked if len(same) > 1 else [overall, *(one for one in asked if one not in same)]


def _read_request(request: requests.RuleRequest) -> DetectedDecision:
    first, last, what, outright = request
    quote = first.passage[first.start : last.end].strip()
    rule = _without_reason(plain(what))
    vague = says.CONTEXT_DEPENDENT.search(rule) or says.VAGUE_SUBJECT.match(rule)
    # "Remember to commit" is a reminder, and over once it is done.
    lasts = outright or says.GENERAL.search(rule) or says.LASTING_ORDER.match(rule)
    passing = not (lasts or says.PROHIBITION.search(rule) or _STATEMENT.search(rule))
    # "Keep in mind that…" mostly gives the background of one task.
    informs = "in mind" in quote.lower() and not requests.is_directive(rule)
    doubtful = informs or (not outright and says.DOUBT.search(rule))
    fits = 1 <= len(gist(rule)) <= 2 * _MAX_GIST_WORDS and len(rule.split()) > 1
    durable = fits and not (vague or rule.endswith(":") or passing or doubtful)
    tags = ["standing", *["request"] * (outright and not informs)]
    return DetectedDecision("request", quote, what or quote, tags, durable)


def read_prompt(
    passages: list[str], delivery: Delivery, *, follows_work: bool
) -> DetectedDecision | None:
    """Return the correction or choice that a user's message may hold, or None."""
    found = split_sentences(passages)
    steers, brief = delivery in _STEERING, sum(map(len, passages)) <= _MAX_BRIEF_CHARS
    refuses = any(says.REFUSAL.search(sentence.whole) for sentence in found[:1])
    objects = follows_work and any(map(_objects, found[:3]))
    pushes = steers or refuses or objects
    firm = refuses or (steers and brief)
    rules = [one for n, one in enumerate(found) if _is_durable(one, firm=firm and n < 3)]
    rules = _best_first(rules)
    relevant = rules or [sentence for sentence in found if _merits_candidate(sentence, pushes)]
    if follows_work and not relevant:
        relevant = list(filter(_has_misgivings, found[:_OPENING_SENTENCES]))
    if not relevant:
        return None
    if rules:
        # A rule among many other things is part of a task, not a direct correction.
        direct = brief or (pushes and found.index(rules[0]) < 3)
        corrects = firm or (direct and (steers or follows_work) and any(map(_opposes, rules)))
    else:
        corrects = pushes or not any(map(_chooses, relevant))
        if corrects and not (pushes or follows_work):
            return None
    marked = {
        delivery if steers else "pushback": corrects,
        "prohibition": any(says.PROHIBITION.search(one.said) for one in relevant),
        "standing": any(says.STANDING.search(one.said) for one in relevant),
        "reversal": any(says.REVERSAL.search(one.whole) for one in found[:3]),
    }
    what = _statement(relevant[0], found, rules)
    tags = [tag for tag, applies in marked.items() if applies]
    # Plainly a rule, though it corrects nothing: it need not be said twice.
    lays_down = brief and rules and rule_score(what, (), 1) >= MIN_CLEAR_RULE_SCORE
    gate = "correction" if corrects else "request" if lays_down else "choice"
    return DetectedDecision(gate, _quote_around(relevant[0], what), what, tags, bool(rules))


def read_reply(text: str) -> Iterator[DetectedDecision]:
    """Yield the silent decisions, choices and changes of course in an agent's redacted message."""
    found = split_sentences(typed_text.prose_passages(text[: typed_text.MAX_PROSE_CHARS]))
    for sentence, following in zip(found, [*found[1:], None], strict=False):
        said = sentence.said
        if not says.AGENT_CUE.search(said):
            continue
        tags = [tag for tag, pattern in says.SILENT.items() if pattern.search(said)]
        gates = {
            "silent": tags and not (following and _seeks_consent(following)),
            "choice": not tags and says.CHOICE.search(said) and says.REASON.search(said),
            "dead_end": says.PIVOT.search(said),
        }
        for gate in filter(gates.get, gates):
            if not sentence.is_question and not says.NOT_SILENT.search(sentence.whole):
                what = strip_lead_in(sentence.text).rstrip(":")
                is_chore = says.AGENT_CHORE.search(_without_reason(said))
                durable = len(gist(what)) >= 2 and not is_chore
                yield DetectedDecision(gate, sentence.text, what, tags, durable)


def reason_in(quote: str) -> str | None:
    found = re.search(r"\b(?:because|since) ((?:[^.!?\n]|\.(?=\w)){8,300})", quote, re.IGNORECASE)
    return found[1].strip().rstrip(":") if found else None


def alternatives_in(what: str) -> list[str]:
    return [found.strip() for found in says.ALTERNATIVE.findall(what)]


def _best_first(rules: list[ChatSentence]) -> list[ChatSentence]:
    """Move the first clear rule to the front, unless it directly follows an opening prohibition."""
    clear = [one for one in rules if rule_score(one.said, (), 1) >= MIN_CLEAR_RULE_SCORE]
    follows = clear and clear[0].start == rules[0].end and says.PROHIBITION.search(rules[0].said)
    return rules if follows else list(dict.fromkeys([*clear[:1], *rules]))


def _seeks_consent(sentence: ChatSentence) -> bool:
    return sentence.is_question and bool(says.CONFIRMING.search(sentence.whole))


def _objects(sentence: ChatSentence) -> bool:
    return bool(says.OBJECTION.search(sentence.whole) or says.REVERSAL.search(sentence.whole))


def _has_misgivings(sentence: ChatSentence) -> bool:
    contrast = re.search(r"""["`] not ["`]""", sentence.said)
    return bool(contrast or says.MISGIVING.search(sentence.whole))


def _opposes(sentence: ChatSentence) -> bool:
    patterns = (says.PROHIBITION, says.STANDING, says.CONTRAST, says.DENIAL)
    return any(pattern.search(sentence.said) for pattern in patterns)


def _chooses(sentence: ChatSentence) -> bool:
    said = sentence.said
    return bool(says.CHOICE.search(said) or (says.ORDER.search(said) and says.REASON.search(said)))


def _without_reason(said: str) -> str:
    """Return a sentence without its reason, whose temporary or doubtful words should not count."""
    return says.REASON.split(said)[0] or said


def _merits_candidate(sentence: ChatSentence, pushes: bool) -> bool:
    """Return whether a sentence merits a candidate, being more than a question or a chore."""
    said = sentence.said
    objects = says.OBJECTION.search(said) or says.REVERSAL.search(said)
    if sentence.is_question:
        inquires = said.startswith(("why did", "why is", "why are", "what", "how", "where"))
        suggests = objects or says.REQUEST.match(said) or says.CONTRAST.search(said)
        doubts = pushes and not says.QUESTION.match(said) and len(gist(said)) > 2
        return bool((suggests and not inquires) or doubts)
    if objects or says.CONTRAST.search(said):
        return True
    if says.CHORE.match(said):
        return False
    cues = (says.PROHIBITION, says.STANDING, says.NORM, says.WISH)
    denies = ", not " in said or (says.ORDER.search(said) and says.DENIAL.search(said))
    wordy = pushes and len(gist(said)) >= 2
    return bool(wordy or denies or _chooses(sentence) or any(cue.search(said) for cue in cues))


def _is_durable(sentence: ChatSentence, *, firm: bool) -> bool:
    """Return whether a sentence states a lasting rule or choice that stands alone.

    `firm` means that the user said it to stop the agent, or to plainly reject its work.
    """
    said = sentence.said
    if request := says.REQUEST.match(said):
        said = said[request.end() :].removesuffix("?")
        # Said to stop the agent, "can we use our logger?" is no mere question.
        if not (says.CONTRAST.search(said) or (firm and says.LASTING_ORDER.match(said))):
            return False
    elif sentence.is_question:
        return False
    rule = _without_reason(said)
    is_fragment = said.startswith("(") or said.endswith(":")
    unclear = is_fragment or "?" in said or not 2 <= len(gist(rule)) <= _MAX_GIST_WORDS
    if unclear or says.DOUBT.search(rule) or says.CONTEXT_DEPENDENT.search(rule):
        return False
    if says.STANDING.search(rule):
        return True
    if says.TEMPORARY.search(rule) or says.CHORE.search(rule):
        return False
    norm = says.NORM.search(rule)
    if says.CONTRAST.search(rule) or says.DENIAL.search(rule):
        directs = any(cue.search(rule) for cue in (says.ORDER, says.CHOICE, says.WISH))
        states = firm and says.PRESENT_DENIAL.search(rule)
        if directs or (norm and not says.PROHIBITION.search(rule)) or states:
            return True
    if says.VAGUE_SUBJECT.match(rule):
        return False
    if says.PROHIBITION.search(rule):
        return True
    if says.CHOICE.search(rule) or says.LASTING_ORDER.search(rule):
        return firm or rule != said
    wishes = says.WISH.match(rule) and not re.search(r"\b(?:want|like) to\b", rule)
    return bool(firm and (says.REQUIREMENT.search(rule) or wishes))


def _is_plain(sentence: ChatSentence) -> bool:
    passing = says.TEMPORARY.search(sentence.said) or says.CHORE.search(sentence.said)
    return not (sentence.is_question or passing or sentence.said.endswith(":"))


def _statement(first: ChatSentence, found: list[ChatSentence], rules: list[ChatSentence]) -> str:
    """Return a sentence, with those after it that continue the rule or say what to do instead."""
    end = first.end
    for later in found[found.index(first) + 1 :]:
        goes_on = later in rules or (says.ORDER.match(later.said) and _is_plain(later))
        fits = later.passage is first.passage and later.end - first.start <= MAX_QUOTE_CHARS
        if not (goes_on and fits):
            break
        end = later.end
    return strip_lead_in(first.passage[first.start : end]) or first.text


def _quote_around(sentence: ChatSentence, what: str) -> str:
    """Return a statement with as many whole sentences around it as fit in a quote."""
    passage = sentence.passage
    start, end = sentence.start, passage.index(what, sentence.start) + len(what)
    spans = list(typed_text.sentence_spans(passage))
    start = next((s for s, _ in spans if s < start and end - s <= MAX_QUOTE_CHARS), start)
    end = max([end, *(e for _, e in spans if e - start <= MAX_QUOTE_CHARS)])
    return passage[start:end].strip()
