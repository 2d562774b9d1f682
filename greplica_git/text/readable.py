"""Text from messages, changelogs, comments and documents, as plain prose with code spans.

Ids are digests of what the miner picks out, so this is applied last, and may change freely.
"""

import re

from greplica_git.text.stems import prefixes
from greplica_git.text.tickets import is_ticket_remark, without_tickets
from greplica_git.text.words import content_words

_ROLE = r"(?:(?::[\w+-]{1,20}){1,2}:|\{[\w:+-]{2,30}\})"
# A fenced example, on one line. Its closing fence may have been cut off with the sentence.
_EXAMPLE = r":? ?(?:```\w*|(?<!\S)``(?:sh|bash|zsh|console|js|ts|python|go|rust)) .*?(?:``+|$)"
_MARKED = (
    # Sphinx's roles for a ticket or a person.
    r"(?P<credit> ?\(?(?::|\{)(?:gh)?(?:issue|pr|pull|user)(?::|\})`[^`]{1,80}`(?:,|\))?)"
    rf"|{_ROLE}`(?P<title>[^`<]{{1,100}}?) ?<[^`]{{1,200}}>`"
    rf"|{_ROLE}`[~!]?\.?(?P<role>[^`]{{1,100}})`"
    r"|`(?P<rst_link>[^`<]{1,100}?)(?: ?<[^`]{1,200}>)?`__?(?!\w)"
    r"|``(?P<literal>[^`]{1,200})``"
    # Links to code, in Markdown, rustdoc, Javadoc and JSDoc, and code in HTML and RDoc.
    r"|\[`(?P<linked>[^`]{1,100})`\](?:\([^()\s]{0,200}\)|\[[^\]]{0,80}\])?"
    r"|\{@(?:link\w{0,5}|code|literal|value) #?(?P<tag>[^{}`]{1,100})\}"
    r"|<(?P<element>code|tt)>(?P<html>[^<`]{1,100})</(?P=element)>"
    r"|(?<![^\s(])\+(?P<rdoc>[A-Za-z_][\w.:?!]{1,60})\+(?![\w+])"
    r"|(?P<kept>`[^`]{1,200}`)"
    r"|(?<![\w\]])\[(?P<label>[^\[\]]{1,100})\]\([^()\s]{1,200}\)"
    r"|(?<![^\s(])(?P<stars>\*\*?)(?P<stressed>[A-Za-z][^*/]{0,100}(?<=[\w`.]))(?P=stars)(?![\w*/])"
    r"|(?P<dropped></?(?:p|b|i|em|strong)>| [:;]-?[()](?=[. ]|$)|\\(?=[<>](?: |$)))"
    r"|&(?P<entity>lt|gt|amp|quot);"
)
_ENTITIES = {"lt": "<", "gt": ">", "amp": "&", "quot": '"'}
_MAY_BE_MARKED = r"[`*+\[{<&\\]|[:;]-?[()]"
_SENTENCE_END = r"(?<=[^.][.!])(?<!e\.g\.)(?<!i\.e\.) "
_LISTED_TYPE = r"^\w+(?:\([^()]*\))?!?: "


def readable(text: str) -> str:
    """Rewrite the inline markup of any of the usual kinds as plain words or as code spans."""
    if not re.search(_MAY_BE_MARKED, text):
        return text
    if "``" in text:
        text = re.sub(_EXAMPLE, ".", text)
    text = re.sub(_MARKED, _plain, text)
    return re.sub(r"(?<=[^.][.!]) ?\.(?= |$)", "", text).strip()


def with_reason(subject: str, reason: str) -> str:
    """Join a commit's subject to the sentences of `reason` that do not just repeat it."""
    subject, said = readable(subject), prefixes(content_words(subject))
    sentences = map(without_tickets, re.split(_SENTENCE_END, readable(reason)))
    new = [
        sentence
        for sentence in sentences
        if not is_ticket_remark(sentence)
        and prefixes(content_words(re.sub(_LISTED_TYPE, "", sentence))) - said
    ]
    return f"{subject.rstrip('.')}. {' '.join(new)}" if new else subject


def _plain(found: re.Match[str]) -> str:
    if (
        code := found["role"]
        or found["literal"]
        or found["linked"]
        or found["html"]
        or found["rdoc"]
    ):
        return f"`{code.strip()}`"
    if tag := found["tag"]:
        is_link = found[0].startswith("{@link")
        return f"`{re.split(r'[|]|(?<!,) ', tag)[0].replace('#', '.') if is_link else tag}`"
    if entity := found["entity"]:
        return _ENTITIES[entity]
    if words := found["label"] or found["stressed"]:
        return readable(words)
    return found["kept"] or found["title"] or found["rst_link"] or ""
