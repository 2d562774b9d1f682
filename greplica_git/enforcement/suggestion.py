"""The check that a rule's own words suggest, where they plainly name a command or call to avoid."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from greplica_git.code.tree import Tree
from greplica_git.schema.errors import GreplicaError
from greplica_git.schema.objects import RuleCheck
from greplica_git.schema.results import DescribedDecision
from greplica_git.text.paths import is_source

# Outside backticks, only these are taken for programs, since most names are also words.
_PROGRAMS = "git|gh|npm|npx|pnpm|yarn|bun|pip3?|uv|poetry|cargo|docker|kubectl|terraform|rm|sudo"
_BAN = r"(?:never|(?:don['’]?t|do not)(?: ever)?|must not|avoid|stop|instead of|(?:^|(?<=, ))not?)"
_VERB = r"(?:us(?:e|ing)|run(?:ning)?|call(?:ing)?|do(?:ing)?)"
_NAMED = (
    r"`(?P<quoted>[^`]{1,200})`|(?P<call>[A-Za-z_][\w.:]*!?\(\))"
    rf"|(?P<bare>(?:{_PROGRAMS})(?: [a-z]+)??(?: --?[A-Za-z][\w-]*)*)"
)
_PLACE = r"(?: (?:in|under) `?(?P<place>[\w.-]+/[\w./-]*?)`?)?"
# Anything else that follows, such as "on main" or "without asking", makes the ban a narrower one.
_END = r"(?=[.!]?$|[.,;:!] | [-—–(]|—| (?:here|again|because|since|in this (?:repo|project))\b)"
_AVOIDED = rf"(?i:\b{_BAN} (?:(?P<verb>{_VERB}) )?)(?:{_NAMED}){_PLACE}{_END}"
_CONDITION = r"(?i)\b(?:if|unless|when|while|until|except|without|before|after|only)\b"
_CALL = r"([A-Za-z_][\w.:]*!?|\.\w+)(\((?:\.\.\.|…)?\))?"


def suggest_check(tree: Tree, decision: DescribedDecision) -> RuleCheck | None:
    """Return a check for a decision that has none, if its words leave no doubt."""
    text, files = decision["what"], decision["files"]
    if decision["check"] or re.search(_CONDITION, text) or not (found := re.search(_AVOIDED, text)):
        return None
    from greplica_git.enforcement.definition import validated

    named, verb = found["quoted"] or found["call"] or found["bare"], (found["verb"] or "").lower()
    call, place = re.fullmatch(_CALL, named), found["place"]
    is_command = verb.startswith("run") or re.match(rf"(?:{_PROGRAMS})(?: |$)", named)
    check: RuleCheck = {}
    if call and (call[2] or verb.startswith("call")):
        pattern = f"{'$X' * named.startswith('.')}{call[1]}($$$)"
        near = [path for path in tree.files() if path.startswith(place)] if place else files
        check = {"forbid": [pattern], "language": _language(near) or _language(tree.files())}
        check |= {"scope": [place]} if place else {}
    elif is_command and not place:
        check = {"forbid_command": [named]}
    with suppress(GreplicaError):
        return validated(check) or None
    return None


def _language(paths: Sequence[str]) -> str:
    """Return the commonest language of some files, or an empty string."""
    from greplica_git.code.syntax.grammars import language_of

    names = Counter(filter(None, map(language_of, filter(is_source, paths))))
    names["typescript"] += names.pop("tsx", 0)
    return next((name for name, _ in (+names).most_common(1)), "")
