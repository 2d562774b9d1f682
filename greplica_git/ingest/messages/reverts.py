"""What a revert taught, when it says why."""

import re
from itertools import islice

from greplica_git.ingest.messages import vocabulary as cues
from greplica_git.ingest.messages.blocks import Block
from greplica_git.ingest.messages.chores import is_chore
from greplica_git.ingest.messages.message import Message
from greplica_git.ingest.messages.passages import whole_note
from greplica_git.ingest.messages.sentences import lowered, sentences
from greplica_git.ingest.messages.subject import read_subject

# The words before the reason. "Because" takes their place.
_PREAMBLE = re.compile(
    r"(?i)(?:(?:this\s+)?reverts?\s+(?:commit\s+)?[0-9a-f]{7,64}"
    r"(?:,\s+reversing\s+changes\s+made\s+to\s+\w+)?[.,]?\s*(?:(?:as|since|because)\s+)?)*"
    r"(?:(?:(?:this|it)\s+(?:was|is)\s+|we\s+)?revert\w*\s+(?:(?:this|it)\s+)?(?:because|since|as)\s+"
    r"|because\s+|reason\s+for\s+revert:\s*)?"
)
_WHY = cues.REASON | cues.HARM | cues.BEFORE | cues.table("it it's too not")


def lesson(message: Message) -> tuple[str, str] | None:
    """The text and the quote of "tried, and reverted because"."""
    tried = read_subject(message.reverted_subject or message.summary.partition(" ")[2])
    undoes_revert = tried.type == "revert" or tried.summary.lower().startswith("revert ")
    if undoes_revert or not 0 < len(tried.summary) <= 200 or is_chore(tried):
        return None
    blocks = tuple(_after_preamble(message.text, block) for block in message.blocks[:8])
    body = list(islice(sentences(message.text, blocks), 8))
    for index, sentence in enumerate(body):
        explains = sentence.has(_WHY) or not sentence.is_remedy
        if explains and "revert" not in sentence.phrases and (why := whole_note(body[index:])):
            reason = " ".join(part.text for part in why.sentences)
            reason = re.sub(r"^(?:which|(?:The change|This)(?= \w+(?:s|ed|ke)\b))", "it", reason)
            scope = tried.scope or message.scope
            what = f'"{tried.summary.rstrip(".")}"' + (f" ({scope})" if scope else "")
            because = re.sub(r"^due to", "of", lowered(reason))
            return f"{what} was tried, and reverted because {because}", why.quote(message.text)
    return None


def _after_preamble(text: str, block: Block) -> Block:
    preamble = _PREAMBLE.match(text, block.start, block.end)
    return block._replace(start=preamble.end()) if preamble else block
