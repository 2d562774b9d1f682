"""The marks by which hosts and trackers name a ticket or a request, and text without them.

Patterns are compiled at first use, since hooks import this module.
"""

import re

from greplica_git.text.words import STOP_WORDS, word_set

_MAX_TAIL_CHARS = 300
# `SHOP-12`, but not the name of a standard or of an advisory.
_KEY = (
    r"(?!(?:UTF|UCS|SHA|MD|CRC|ISO|RFC|IEEE|ECMA|PEP|AES|RSA|CVE|CWE|GHSA)-)[A-Z][A-Z0-9]{1,9}-\d+"
)
# `#12`, `owner/name#12`, `AB#12`, GitLab's and Gitee's `!12`, `GH12`, `issue 12`.
_NUMBER = (
    r"(?:[\w./-]{0,80}#\d+|(?:[\w-]{1,40}/[\w./-]{1,40})?!\d+|(?:GH ?|(?i:gh|bpo|sc)-)\d+"
    r"|(?i:issue|ticket|pull request|merge request|pr) \d+)(?!-?\w|\.\d)"
)
_TICKET = rf"(?:{_NUMBER}|{_KEY}\b)"
_TICKETS = rf"{_TICKET}(?:[,;&]? ?(?:and )?{_TICKET}){{0,9}}"
_VERBS = r"(?:clos|fix|resolv|address|finish|deliver|complet|implement|relat)(?:e|es|ed|s|ing)?"
_NOUNS = r"(?:issues?|bugs?|tickets?|prs?|x?refs?|references?|see|re)"
# All that a remark on a ticket says, as in "This should fix issue #12".
_REMARK_WORD = rf"(?i){_VERBS}|{_NOUNS}"
_REMARK_WORDS = STOP_WORDS | word_set("part partially partly hopefully github gh follow-up cf")

_LEADING = (
    rf"[\[(](?:[A-Za-z]{{1,12}}:? ){{0,2}}{_TICKETS}[\])]:? ?"
    rf"|(?i:(?:merged? )?(?:pull request|merge request|pr|mr|issue|ticket|bug) |{_VERBS}:? "
    rf"|refs? )?{_TICKETS}(?: fixed| closed)?(?: ?[:,] | ?-{{1,2}} |\. )"
    rf"|{_TICKETS} (?!(?:is|was|has|and)\b)"
    # Bugzilla, OpenJDK and Phabricator give the number alone.
    r"|(?i:bug|merged pr) \d+(?::| -) |\d{6,8}: |T\d{3,7}: "
)
_BRACKETED = (
    rf" ?[(\[](?:(?:(?:[A-Za-z-]{{1,12}}:? ){{0,3}}{_NUMBER}"
    rf"|(?i:(?:{_VERBS}|{_NOUNS}):? )?{_KEY})[,; ]{{0,2}}){{1,9}}[)\]]"
    r"| ?\[(?i:skip ci|ci skip)\]"
)
_LAST = rf"(?<![\w./-])({_TICKETS})[.,]?$"
_CLAUSE_END = r"[.,;!] | -{1,2} "
_LEADS_TO_TICKET = (
    rf"(?i)(?: (?:in order to|to|and|which|that|as)| should| also| partially)*"
    rf"(?: {_VERBS})?(?: (?:for|from|in|of|(?:due )?to|per|and))?(?: {_NOUNS})?:?$"
)
# The ticket is the change that caused the fault, so the sentence needs something in its place.
_BLAMES = r"(?i) (?:by|since|after|(?:introduced|added|broken) in)(?: PR)?$"
# Smart-commit commands for Jira and its like, which take the rest of the line, and Mozilla's `r=`.
_COMMAND = (
    r" #(?:time \d|comment |(?:close|done|resolve|reopen|in-progress|start-\w+|review)(?= #|$)).*"
    r"|(?:[.,;] r=|(?<=\w) r=(?=[a-z]{3}))[\w,.-]+(?: a=[\w,.-]+)?$"
)


def leading_mark_end(subject: str) -> int:
    """Return the length of the mark that a subject opens with, such as `[SHOP-12] `, or 0."""
    return found.end() if (found := re.match(_LEADING, subject)) else 0


def without_commands(subject: str) -> str:
    """Return a subject without the commands to a tracker that end it."""
    return re.sub(_COMMAND, "", subject) if " #" in subject or " r=" in subject else subject


def without_tickets(text: str) -> str:
    """Remove tickets in brackets, and those that end a text with the words that lead to them."""
    if "(" in text or "[" in text:
        text = re.sub(_BRACKETED, "", text).strip()
    for _ in range(6):
        if not any(map(str.isdigit, text[-2:])) or (shorter := _without_last(text)) == text:
            break
        text = shorter
    return text


def is_ticket_remark(sentence: str) -> bool:
    """Return whether a sentence says only that the change has to do with some tickets."""
    if not any(map(str.isdigit, sentence)):
        return False
    rest, count = re.subn(rf"(?<![\w./-]){_TICKET}", "", sentence)
    return count > 0 and _says_nothing(rest)


def _without_last(text: str) -> str:
    if not (last := re.compile(_LAST).search(text, max(0, len(text) - _MAX_TAIL_CHARS))):
        return text
    before = text[: last.start()].rstrip()
    ends = [*re.compile(_CLAUSE_END).finditer(f"{before} ", max(0, len(before) - _MAX_TAIL_CHARS))]
    if ends and _says_nothing(before[ends[-1].end() :]):
        return before[: ends[-1].start()].rstrip()
    if _says_nothing(before) and " " not in before:
        return before
    tail = max(0, len(before) - 60)
    if blame := re.compile(_BLAMES).search(before, tail):
        return f"{before[: blame.end()].removesuffix(' PR')} another change"
    lead = re.compile(_LEADS_TO_TICKET).search(before, tail)
    cut = lead.start() if lead else len(before)
    # Only a word such as "fixes" tells `SHOP-12` from a name like `GPT-4`.
    is_name = re.fullmatch(_KEY, last[1]) and not re.compile(_REMARK_WORD).search(before[cut:])
    return text if is_name else before[:cut]


def _says_nothing(text: str) -> bool:
    words = re.findall(r"\w[\w-]*", text.lower())
    return all(word in _REMARK_WORDS or re.fullmatch(_REMARK_WORD, word) for word in words)
