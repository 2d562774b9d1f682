"""The grammatical shape of a sentence, as features that a linear model can weigh.

A rule speaks of kinds of things: "never log tokens". A remark points at what is at hand: "we don't
need that test". English marks the difference with its small closed classes of words, and with the
endings of the others. The prompt hook loads this, so it imports little.
"""

import re
from itertools import pairwise

# Closed classes of English grammar. Which of them suggest a rule is fitted, not listed.
_CLASSES = {
    "POINTER": "this these those that here there thats",
    "PRONOUN": "it its them they theyre he she one ones",
    "SPEAKER": "i im ive id ill me my",
    "WE": "we weve our us",
    "YOU": "you u your youre",
    "THE": "the",
    "A": "a an another some",
    "EVERY": "all every each any anything everything everywhere anywhere whenever",
    "EVER": "always never ever",
    "NOT": "not no dont without",
    "MUST": "must should shouldnt mustnt shall",
    "MAY": "can could would might may will cant couldnt wouldnt wont maybe",
    "BE": "is are be isnt arent",
    "DID": "was were did didnt wasnt had been has does doesnt",
    "WHAT": "what whats why how where which who",
    "WHEN": "when if before after unless until while",
    "THEN": "now then yet again still first next later already once",
    "AND": "and or but so",
    "RATHER": "instead rather than over",
    "IN": "in on at to for of from with by into as under about through",
}
_CLASS_OF = {word: name for name, words in _CLASSES.items() for word in words.split()}
_TOKEN = re.compile(r'`[^`]*`|"[^"]*"|[\w@#/][\w@#/.:-]*\w|\w|[?,:]')
_REASON = re.compile(r" (?:because|since|so that|as (?:that|it|they)|otherwise|[-–—]) ")
_COURTESY = ("please", "pls", "also", "just", "really", "actually")
_CLAUSE_BREAKS = (",", ":", "and", "but")
_MAX_TOKENS = 60


def shape_features(sentence: str) -> set[str]:
    """Return a sentence's words, their classes, and the order in which they open and follow.

    `^` and `$` mark a start and an end. A reason is left out: it may point at the case at hand
    though the rule does not.
    """
    said = sentence.lower().replace("’", "").replace("'", "").replace("do not ", "dont ")
    statement, *reason = _REASON.split(said, maxsplit=1)
    tokens = [one for one in _TOKEN.findall(statement)[:_MAX_TOKENS] if one not in _COURTESY]
    classes = [*map(_class_of, tokens)]
    # A name, a number or a quotation is known only by its class.
    words = [t if t.isalpha() else kind for t, kind in zip(tokens, classes, strict=True)]
    skeleton = [t if t in _CLASS_OF else kind for t, kind in zip(tokens, classes, strict=True)]
    clauses = [0, *(at for at, token in enumerate(tokens[:-1], 1) if token in _CLAUSE_BREAKS)]
    return {
        *words,
        *classes,
        *map(" ".join, pairwise(["^", *classes, "$"])),
        *map(" ".join, pairwise(["^", *skeleton, "$"])),
        *(" ".join(["^", *classes[:length]]) for length in (2, 3)),
        " ".join(["^", *words[:1], *classes[1:2]]),
        *(" ".join(["^", *words[at : at + 1]]) for at in clauses),
        f"LENGTH{len(tokens).bit_length()}",
        *(["REASON"] if reason else []),
        *(["?"] if "?" in said else []),
    }


def points_at_something(clause: str) -> bool:
    """Return whether a clause leans on the conversation, by a word such as "that" or "it"."""
    return not shape_features(clause).isdisjoint(("POINTER", "PRONOUN"))


def _class_of(token: str) -> str:
    """Return a closed class, or else guess an open one from the token's look and ending."""
    if token in _CLASS_OF or token in "?,:":
        return _CLASS_OF.get(token, token)
    if token[0] == '"':
        return "QUOTE"
    if token.endswith(("agents.md", "claude.md", "gemini.md")):
        return "RULEFILE"
    if token.lstrip("#")[:1].isdigit():
        return "NUMBER"
    if not token.replace("-", "").isalpha():
        return "PATH" if "/" in token else "NAME"
    if token.endswith("s") and not token.endswith(("ss", "us", "is")):
        return "PLURAL"
    return next((end.upper() for end in ("ing", "ed", "ly") if token[2:].endswith(end)), "WORD")
