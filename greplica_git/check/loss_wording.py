"""Saying what is missing of a fix, in the words of its code."""

from greplica_git.check.losses import CommitLoss
from greplica_git.code.logic.differences import Difference
from greplica_git.text.escaping import code, shorten
from greplica_git.text.secrets import redact

_MAX_STATEMENTS, _MAX_CODE_CHARS = 3, 80
# The most telling first.
_WORDING = {
    "test_gone": "the check {} is gone",
    "altered": "{} became {}",
    "step_gone": "{} is gone",
    "input_gone": "{} no longer reaches {}",
    "reordered": "{} no longer comes before {}",
    "narrowed": "{} now depends on {}",
    "misgoverns": "{} no longer governs {} as it did",
}


def describe(loss: CommitLoss) -> list[str]:
    """Return a few statements of what is lost, with code between backticks."""
    said: list[Difference] = []
    order = [*_WORDING]
    for each in sorted(
        loss.differences, key=lambda d: (order.index(d.kind), d.code.start - d.code.end)
    ):
        # What stands inside or around something already named adds nothing.
        if not any(one.code.contains(each.code) or each.code.contains(one.code) for one in said):
            said.append(each)
    certain = [each for each in said if each.kind not in ("narrowed", "misgoverns")] or said[:1]
    texts = [
        _WORDING[each.kind].format(*(quoted(span.text) for span in (each.code, each.other) if span))
        for each in certain[:_MAX_STATEMENTS]
    ]
    texts += (
        [f"{quoted(max(loss.restored, key=len))} is back"]
        if loss.restored and not texts[1:]
        else []
    )
    return [*dict.fromkeys(texts)] or ["the code is as it was before that commit"]


def quoted(source: str) -> str:
    return code(shorten(" ".join(redact(source[: 10 * _MAX_CODE_CHARS]).split()), _MAX_CODE_CHARS))
