"""Classification of messages as requests, corrections, choices or guesses, and as durable or not.

Anything that might be a decision becomes a candidate. Whether a user's sentence is durable, so
that it holds away from its conversation, is for `rule_likelihood.py` to say.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from greplica_git.agents.events import Delivery
from greplica_git.decisions.transcripts import phrases as says
from greplica_git.decisions.transcripts import requests, typed_text
from greplica_git.decisions.transcripts.rule_likelihood import rule_score
from greplica_git.decisions.transcripts.typed_text import ChatSentence, split_sentences
from greplica_git.text.gist import gist
from greplica_git.text.lead_in import strip_lead_in
from greplica_git.text.rule_chance import LIKELY_RULE, MAX_MESSAGE_CHARS, POSSIBLE_RULE
from greplica_git.text.sentence_shape import points_at_something
from greplica_git.text.words import plain

MAX_QUOTE_CHARS = 500
_STEERING = ("rejection", "interrupt", "mid_turn")
_DIRECTIVES = (says.ORDER, says.PROHIBITION, says.STANDING, says.NORM, says.CHOICE)
_PROGRESSIVE = re.compile(r"(?:im|i am) using ")  # An agent reports a step, and settles nothing.
_OUTRIGHT = re.compile(r"^(?:dont|do not|never) | must ")
_INSISTED_RULE = POSSIBLE_RULE**2  # The chance that suffices with two pieces of evidence.
_MAX_GIST_WORDS = 20  # A sentence with more content words says several things.
_OPENING_SENTENCES = 6  # The sentences in which a message reacts to the work before it.
_MAX_BRIEF_CHARS = 400  # A longer message with no objection in it sets a task.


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
    overall = read_prompt(passages, delivery, follows_work=follows_work)
    # "Put that in CLAUDE.md" is meant to last, but it is not the rule.
    unworded = [one.quote for one in asked if one.what == one.quote and not one.durable]
    if not overall or any(overall.what in quote for quote in unworded):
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
    # "Keep in mind that…" mostly gives the background of one task.
    informs = "in mind" in quote.lower() and not requests.is_directive(rule)
    # "Remember to commit" is a reminder, and over once it is done.
    lasts = not informs and (outright or rule_score(what) >= LIKELY_RULE)
    fits = 1 <= len(gist(rule)) <= 2 * _MAX_GIST_WORDS and len(rule.split()) > 1
    durable = fits and lasts and not (vague or rule.endswith(":"))
    tags = ["standing", *["request"] * (outright and not informs)]
    return DetectedDecision("request", quote, what or quote, tags, durable)


def read_prompt(
    passages: list[str], delivery: Delivery, *, follows_work: bool
) -> DetectedDecision | None:
    """Return the correction or choice that a user's message may hold, or None."""
    found = split_sentences(passages)
    length = sum(map(len, passages))
    steers, brief = delivery in _STEERING, length <= _MAX_BRIEF_CHARS
    refuses = any(says.REFUSAL.search(sentence.whole) for sentence in found[:1])
    objects = follows_work and any(map(_objects, found[:3]))
    pushes = steers or refuses or objects
    firm = refuses or (steers and brief)
    heard = found if length <= MAX_MESSAGE_CHARS else found[:3] if pushes else []
    rules = _best_first([one for n, one in enumerate(heard) if _is_durable(one, firm and n < 3)])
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
    lays_down = brief and rules and _chance(rules[0]) >= LIKELY_RULE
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
                narrates = gate == "choice" and _PROGRESSIVE.match(said)
                durable = len(gist(what)) >= 2 and not (is_chore or narrates)
                yield DetectedDecision(gate, sentence.text, what, tags, durable)


def reason_in(quote: str) -> str | None:
    found = re.search(r"\b(?:because|since) ((?:[^.!?\n]|\.(?=\w)){8,300})", quote, re.IGNORECASE)
    return found[1].strip().rstrip(":") if found else None


def alternatives_in(what: str) -> list[str]:
    return [found.strip() for found in says.ALTERNATIVE.findall(what)]


def _best_first(rules: list[ChatSentence]) -> list[ChatSentence]:
    """Put the likeliest rule first, or the one from which a run of rules leads up to it."""
    best = max(range(len(rules)), key=lambda at: _chance(rules[at]), default=0)
    while best and rules[best - 1].end == rules[best].start:
        best -= 1
    return rules[best:] + rules[:best]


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
    """Return a sentence without its reason, which may speak of the case at hand."""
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
    if objects or says.CONTRAST.search(said) or _chance(sentence) >= LIKELY_RULE:
        return True
    if says.CHORE.match(said):
        return False
    cues = (says.PROHIBITION, says.STANDING, says.NORM, says.WISH)
    denies = ", not " in said or (says.ORDER.search(said) and says.DENIAL.search(said))
    wordy = pushes and (len(gist(said)) >= 2 or says.ORDER.match(said))
    return bool(wordy or denies or _chooses(sentence) or any(cue.search(said) for cue in cues))


def _is_durable(sentence: ChatSentence, firm: bool) -> bool:
    """Return whether a sentence states a lasting rule or choice that stands alone.

    `firm` means that the user said it to stop the agent, or to plainly reject its work. That
    lowers the bar, and so does naming what to do instead. An outright order lowers it again.
    """
    request = says.REQUEST.match(sentence.said)
    said, asks = (
        sentence.said[request.end() if request else 0 :],
        sentence.is_question and not request,
    )
    is_fragment = said.startswith("(") or said.endswith(":")
    if asks or is_fragment or not 2 <= len(gist(_without_reason(said))) <= _MAX_GIST_WORDS:
        return False
    if _is_reasoned_choice(sentence):
        return not says.CONTEXT_DEPENDENT.search(said)
    if says.CHORE.search(_without_reason(said)) and not says.STANDING.search(said):
        return False
    contrasts = says.CONTRAST.search(said) or says.DENIAL.search(said)
    # A description of the product is as general as a rule, but it tells no one what to do.
    directs = any(cue.search(said) for cue in _DIRECTIVES) or (firm and contrasts)
    is_outright = _OUTRIGHT.search(said) or (contrasts and says.ORDER.match(said))
    insists = firm and is_outright and not points_at_something(said.partition(", ")[0])
    bar = _INSISTED_RULE if insists else POSSIBLE_RULE if firm or contrasts else LIKELY_RULE
    return bool(directs) and _chance(sentence) >= bar


def _is_reasoned_choice(sentence: ChatSentence) -> bool:
    """Return whether a sentence is of the kind that becomes a claim once two sessions have it."""
    return bool(says.CHOICE.search(sentence.said) and says.REASON.search(sentence.said))


def _chance(sentence: ChatSentence) -> float:
    """Return a sentence's score, apart from an opening such as "that's wrong"."""
    opening, *rest = re.split(r"[,:] ", sentence.said, maxsplit=1)
    return rule_score(rest[0] if rest and says.REFUSAL.fullmatch(opening) else sentence.said)


def _says_what_to_do(sentence: ChatSentence) -> bool:
    is_order = says.ORDER.match(sentence.said) and not says.CHORE.search(sentence.said)
    return bool(is_order) and not (sentence.is_question or sentence.said.endswith(":"))


def _statement(first: ChatSentence, found: list[ChatSentence], rules: list[ChatSentence]) -> str:
    """Return a sentence, with those after it that continue the rule or say what to do instead."""
    end = first.end
    for later in found[found.index(first) + 1 :]:
        goes_on = later in rules or _says_what_to_do(later)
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
