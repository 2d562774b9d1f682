"""Detection of explicit requests to keep a rule: "remember this", "from now on" and the like."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from greplica_git.decisions.transcripts import phrases as says
from greplica_git.decisions.transcripts.typed_text import ChatSentence
from greplica_git.text.gist import gist
from greplica_git.text.lead_in import strip_lead_in
from greplica_git.text.words import plain

MAX_LISTED_RULES = 8  # Rules under one request.
_MAX_BRIEF_CHARS = 600  # In a longer message, a bare "always" is a term of the task that it sets.

_FILE = r"[@`./\w-]*?(?:claude|agents|gemini|copilot-instructions)\.?md`?(?: file)?"
_STORE = (
    rf"(?:(?:the|our|your|my) )?(?:project )?(?:{_FILE}|\.?cursor ?rules)"
    r"|(?:your|the project|project) (?:memory|memories|rules|instructions|notes)"
    r"|(?<=to )(?:the )?memor(?:y|ies)(?= that|\W*$|[:,])"
)
_STORES = rf"(?:{_STORE})(?:,? (?:and|or) (?:{_STORE}|memor(?:y|ies)))*"
_NOTE = (
    r"(?:rule|note|line|principle|convention|preference|guidance|reminder|lesson|learning"
    r"|instruction)s?"
)
_IT = rf"(?:(?:this|that|these|the|following|an?|it|as|new|{_NOTE}) ){{0,5}}"
_WRITE = r"(?:add|put|write|save|record|note|store|capture|document|include)"
_POLITELY = (
    r"(?:(?:please|pls|also|just|and|always|(?:can|could|would) (?:you|we)|let['’]?s|(?:you|we) "
    r"(?:should|must|need to)|(?:make|be) sure (?:to|you)|i(?: want| need|['’]d like) you to),? )*"
)
_LINK = r"(?: *[:,–—-]+|(?: saying| to say| with)?(?: that)?(?: to)?\b)"
_HENCEFORTH = r"from (?:now|here) on(?:wards?)?|(?:going|moving) forward|henceforth"
_FORMS = (
    rf"{_WRITE} {_IT}(?:down )?(?:in|into|to) {_STORES}",
    rf"(?:update|amend) {_STORES}(?: to (?:say|state|instruct|mention|note)"
    rf"| (?:and add|with) {_IT}{_NOTE}|(?= to (?:always|never)| saying| that|:)| so(?= that))",
    r"(?:remember|memori[sz]e|(?:keep|bear) in mind|(?:don['’]?t|do not|never) forget(?= that|:))"
    r"(?! (?:when|what|how|why|where|the time|me)\b)"
    r"(?: (?:this|that)(?=\W*$|[:,]| -| for| rule)| the following)?"
    r"(?: rule)?(?: for (?:next time|later|the future))?",
    r"make (?:it|this|that) a rule|(?:new|one|golden|house|general) rule(?: of thumb)?(?=:)",
    r"note (?:to self|for (?:next time|the future))|as a (?:general )?rule(?: of thumb)?",
    rf"{_HENCEFORTH}|for future reference(?=[:,])",
    # Said of the product, these two open a plan. Before an order they open a rule.
    r"(?:in (?:the )?future|next time)(?=,? (?:please |just |always |never |don|do not |use "
    r"|ask |make sure |run |check |prefer |remember |verify |\w+ly (?!we|i )))",
)
# The request comes first, and the rule is what follows it.
_REQUEST_THEN_RULE = re.compile(
    rf"(?:^|(?<=[,;.] )|(?<=\band )|(?<=\bor )|(?<=\bbut )|(?<=\bso )|(?<=- ))(?:{_POLITELY}"
    rf"(?:{'|'.join(_FORMS)})(?!\w){_LINK} *)+",
    re.IGNORECASE,
)
# The rule comes first.
_RULE_THEN_REQUEST = re.compile(rf",? (?:{_HENCEFORTH})\W*$", re.IGNORECASE)
_RULE_INSIDE_REQUEST = re.compile(
    rf"\b{_WRITE} (?:(?:\w+ ){{0,4}}[\"“](.{{8,300}})[\"”]"
    rf"|{_IT}(?:that|saying|to(?= always| never)) (?!{_NOTE} |as )(.{{8,300}}))"
    rf" (?:in|into|to) {_STORES}",
    re.IGNORECASE,
)
# The request names a topic, and leaves the wording to the agent.
_TOPIC_ONLY_REQUEST = re.compile(
    rf"^{_POLITELY}(?:(?:{_WRITE}|keep|update) .{{1,80}} (?:in|into|to) {_STORES}"
    r"|update your memory)",
    re.IGNORECASE,
)
_ALWAYS = re.compile(
    r"(?:(?:please|and|also|just|(?:you|we) (?:should|must|need to|have to)|make sure (?:to|you)"
    r"|i want you to) )*" + says.ALWAYS_OR_NEVER
)
_WE = re.compile(r"(?:we|you|lets|please|i want you to) |(?:\S+ ){1,4}(?:should|must) ")
_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)]) ")
_NO_RULE = re.compile(
    r"(?:please|too|also|as well|thanks?|ok|okay|somehow|(?:so|and|for|if) [^:,]*$|\W)*"
)


class RuleRequest(NamedTuple):
    first: ChatSentence  # The quote runs from this one to `last`.
    last: ChatSentence
    rule: str  # Empty if only the conversation says what is to be remembered.
    outright: bool  # The user asked for it to be kept, and did not only say "always" or remind.


def find_requests(found: list[ChatSentence]) -> Iterator[RuleRequest]:
    is_brief = sum(len(sentence.text) for sentence in found) <= _MAX_BRIEF_CHARS
    taken = 0
    for position, sentence in enumerate(found):
        if position < taken:
            continue
        text = strip_lead_in(sentence.text)
        if quoted := _RULE_INSIDE_REQUEST.search(text):
            yield RuleRequest(sentence, sentence, quoted[1] or quoted[2], True)
        elif opening := _REQUEST_THEN_RULE.search(text):
            if sentence.is_question and not re.match(r"(?i)(?:can|could|would) ", opening[0]):
                continue
            earlier, rule = text[: opening.start()], text[opening.end() :].rstrip("? ")
            explicit = opening[0].rstrip().endswith((":", "that")) and gist(rule)
            if explicit or not _NO_RULE.fullmatch(plain(rule)):
                reminds = re.search(r"(?i)remember(?: to)? $", opening[0])
                request = RuleRequest(sentence, sentence, strip_lead_in(rule), not reminds)
                taken, request = _extend_request(request, found, position + 1)
                yield request
            elif listed := text.endswith(":") and _listed(found[position + 1 :]):
                taken = position + 1 + len(listed)
                yield from (RuleRequest(one, one, strip_lead_in(one.text), True) for one in listed)
            else:
                yield _request_for_earlier(earlier, sentence, found[:position])
        elif (closing := _RULE_THEN_REQUEST.search(text)) and _is_order(sentence):
            yield RuleRequest(sentence, sentence, text[: closing.start()], True)
        elif is_brief and _ALWAYS.match(sentence.said) and not sentence.is_question:
            request = RuleRequest(sentence, sentence, text, False)
            taken, request = _extend_request(request, found, position + 1)
            yield request
        elif _TOPIC_ONLY_REQUEST.match(text):
            yield RuleRequest(sentence, sentence, "", True)


def _extend_request(
    request: RuleRequest, found: list[ChatSentence], position: int
) -> tuple[int, RuleRequest]:
    """Extend a request by the next sentence if that refers back. Also return where to resume."""
    first, rule = request.first, request.rule
    for later in found[position : position + 1]:
        refers_back = re.search(r"\b(?:it|them|instead)\b", later.said) and not later.is_question
        adjoins = later.passage is first.passage and first.text.endswith(rule)
        if refers_back and adjoins and is_directive(later.said):
            text = first.passage[first.start : later.end].strip()
            extended = text[len(first.text) - len(rule) :]
            return position + 1, request._replace(last=later, rule=extended)
    return position, request


def _listed(later: list[ChatSentence]) -> list[ChatSentence]:
    """Return the list items that come next, or else the one sentence that does."""
    items = takewhile(lambda sentence: _ITEM.match(sentence.text), later[:MAX_LISTED_RULES])
    return list(items) or later[:1]


def _request_for_earlier(
    earlier: str, asking: ChatSentence, before: list[ChatSentence]
) -> RuleRequest:
    """Return the request for a rule stated before it, as in "Use tabs. Remember that"."""
    earlier = re.sub(r"(?:[\s,;.–—-]|\b(?:and|but|so)\b)+$", "", earlier[-400:])
    if len(gist(earlier)) >= 2 and is_directive(plain(earlier)):
        return RuleRequest(asking, asking, earlier, True)
    for last in before[-1:]:
        if last.passage is asking.passage and not last.is_question and is_directive(last.said):
            return RuleRequest(last, asking, strip_lead_in(last.text), True)
    return RuleRequest(asking, asking, "", True)


def _is_order(sentence: ChatSentence) -> bool:
    cues = (says.ORDER, says.PROHIBITION, says.STANDING, _WE)
    return not sentence.is_question and any(cue.match(sentence.said) for cue in cues)


def is_directive(said: str) -> bool:
    """Return whether a normalised sentence gives an instruction, rather than describing."""
    cues = (says.ORDER, says.PROHIBITION, says.STANDING, says.NORM, says.CHOICE, says.CONTRAST)
    states = says.VAGUE_SUBJECT.match(said) or re.search(r"\bi (?!want you)", said)
    return not states and any(cue.search(said) for cue in cues)
