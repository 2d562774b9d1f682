"""The note that asks an agent to `remember` a rule that its user seems to have just given.

The agent has the conversation, so it can word what "don't do that again" was about.
"""

import re
from collections.abc import Iterator
from zlib import crc32

from greplica_git.render.note_text import REMEMBER_REQUEST, Note
from greplica_git.text.lead_in import strip_lead_in
from greplica_git.text.rule_chance import MAX_MESSAGE_CHARS, wish_chance

# The chance of a wish at which the agent is asked, and the same in a prompt that opens with "no".
_LIKELY_WISH, _AFTER_REFUSAL = 0.23, 0.02
_SENTENCE_BREAK = re.compile(r"(?<=[.!?]) |\n")
_POLITE_OPENING = re.compile(r"(?:can|could|would) (?:you|we) ", re.IGNORECASE)


def remember_notes(prompt: str) -> list[Note]:
    """Return the note if the prompt reads like a correction or a standing wish, or else none."""
    # Only the few prompts that get this far pay for loading every agent's marks.
    if len(prompt) > 4 * MAX_MESSAGE_CHARS or not _has_wish(prompt):
        return []
    from greplica_git.agents.injected import strip_injected

    typed = "\n".join("\n".join(strip_injected(prompt)).split("```")[::2])
    if len(typed) > MAX_MESSAGE_CHARS or not _has_wish(typed):
        return []
    # The key is stored, so it has none of the user's words.
    return [Note(f"remember {crc32(typed.encode())}", "", REMEMBER_REQUEST)]


def _has_wish(text: str) -> bool:
    bar = _AFTER_REFUSAL if re.match(r"(?i)\s*no[,.!]", text) else _LIKELY_WISH
    sentences = [*filter(str.strip, statements_in(text))]
    if any(each.lower().removeprefix("please ").startswith("remember") for each in sentences):
        return True
    return bool(sentences) and wish_chance(sentences) >= bar


def statements_in(text: str) -> Iterator[str]:
    """Yield the sentences that are neither quoted nor questions. "Can you…?" is an order."""
    for sentence in map(strip_lead_in, _SENTENCE_BREAK.split(text)):
        if polite := _POLITE_OPENING.match(sentence):
            yield sentence[polite.end() :].rstrip("?")
        elif not (sentence.startswith(">") or sentence.endswith("?")):
            yield sentence
