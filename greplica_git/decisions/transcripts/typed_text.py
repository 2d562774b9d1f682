"""Extraction of the prose that a user typed in a prompt, and sentence splitting.

Every piece returned is one unbroken span of its input, so a quote made of it is verbatim.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from greplica_git.agents.injected import strip_injected
from greplica_git.decisions.transcripts import phrases as says
from greplica_git.text.lead_in import strip_lead_in
from greplica_git.text.markdown import FENCE_MARKS, fenced_lines
from greplica_git.text.words import plain

MAX_PROSE_CHARS = 20_000  # How much of one message the gates look at.
MAX_SENTENCE_CHARS = 320

_FENCE = re.compile(r'`{3,}|~{3,}|"""')  # In a chat, people also paste between triple quotes.
_NOT_PROSE = re.compile(r"\s*[>#/{}\[|@+]")  # A quotation, a heading, a path, code or a table.
_OUTPUT = re.compile(
    r"^[ \t]{0,80}(?:[│├└✓✗➜]|\$ |===|--- |\d+ +[+|-]|\d{4}-\d\d-\d\d[T ]\d|at \S+ \(|File \""
    r"|(?i:error|warning|fatal|panic|hint|npm err)\S{0,12}[:!]|\w+(?:Error|Exception|Warning):"
    r"|E {3}|FAIL|Traceback)|[❯⎿⏺┃]|(?<!\S)[\w./-]+\.\w{1,4}:\d+:",
    re.MULTILINE,
)
_ANNOUNCEMENT = re.compile(r": {0,4}\n")
# The user's own line that ends here introduces somebody else's text.
_INTRODUCTION = re.compile(
    r"\b(?:feedback|comments?|review(?:er)?|copilot|bugbot|findings?|suggestions?|errors?|output"
    r"|logs?|says?|said|wrote|prints?|issues?|failures?|message|transcript"
    r"|(?:about|at|fix|address|check) this"
    r"|getting this|see(?:ing)? this|another one|this one|next one)\b[^:\n]{0,40}:(?=\s)",
    re.IGNORECASE,
)
_OWN_RULE = re.compile(r"(?i)\b(?:remember|from now on|(?:to|in) (?:claude|agents)\.md)\b[^.!?]*$")
_REVIEW_HEADING = re.compile(
    r"^\W{0,4}(?:(?:Low|Medium|High|Critical) Severity|P[0-3]\b|Suggested (?:change|fix)"
    r"|Severity:|nitpick\b)",
    re.MULTILINE,
)
# A review bot's prose: impersonal, polished, and about consequences.
_REVIEW_PROSE = re.compile(
    r"\b[Cc]onsider (?:\w+ing|an?|the|whether)\b|\b[Ll]ines? \d+|\bHowever,"
    r"|\b(?:This|which) (?:could|can|would|will|may|means|causes|makes|creates|leads|results)\b"
    r"|\bshould be updated\b"
    r"|\b(?:The|This) (?:new )?\S+ (?:function|method|field|helper) "
)
_PERSONAL = re.compile(
    r"\b(?:i|we|you|let'?s|please|my|our|don'?t)\b|^(?:no[,.!]|(?:stop|use|keep|never|always)\b)",
    re.IGNORECASE,
)
_MIN_REVIEW_CHARS = 120

# The pattern starts with the punctuation, so that a search can skip quickly between marks.
_SENTENCE_END = re.compile(
    r"[.!?\n](?:(?<=\n)|(?<=[!?])(?=\s)|(?<=[\w ]{2}\d\.)(?= [A-Z])|(?<=[^\W\d]\.\.)(?= )"
    r"|(?<=[^.\d]\.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)(?=\s))"
)
# People who dictate leave out the full stops, but not the words with which they move on.
_DICTATED_BREAK = re.compile(
    r" (?=(?:and (?:then|also|so|yeah)|oh and|anyways?|so (?:yeah|basically|just|please|anyway)"
    r"|ok(?:ay)? so|by the way|after that|but (?:yeah|anyway|please|also)|go ahead"
    r"|then (?:run|commit|push)) )"
)
_RULE_BEGINS = re.compile(
    r"(?<!\bI)(?<!\bi)(?<!we)(?<!you)(?<!they)(?<!that)(?<!please)(?<!should)(?<!to)(?<!s) "
    r"(?=(?:please )?(?:don'?’?t|do not|never|always) (?:ever|use|put|store|keep|add|mock)\b)"
)
_MIN_RUN_ON_CHARS = 120


class ChatSentence(NamedTuple):
    """A sentence of a transcript: its span in a passage, and its normalised text."""

    passage: str
    start: int
    end: int
    whole: str  # The text as normalised by `plain`.
    said: str  # The same, without its lead-in.

    @property
    def text(self) -> str:
        return self.passage[self.start : self.end].strip()

    @property
    def is_question(self) -> bool:
        return "?" in self.whole[-4:] or bool(says.QUESTION.match(self.said))


def split_sentences(passages: Iterable[str]) -> list[ChatSentence]:
    found = []
    for passage in passages:
        for start, end in sentence_spans(passage):
            text = passage[start:end]
            found.append(ChatSentence(passage, start, end, plain(text), plain(strip_lead_in(text))))
    return found


def typed_passages(text: str) -> list[str]:
    """Return the user's own prose, without injected text or anything that looks pasted."""
    parts = (part[:MAX_PROSE_CHARS] for part in strip_injected(text))
    return [passage.strip() for part in parts for passage in _unpasted(part) if passage.strip()]


def prose_passages(text: str) -> Iterator[str]:
    """Yield the runs of lines that are not code, logs or quotation."""
    run: list[str] = []
    fenced = _fenced(text)
    for number, line in enumerate(text.split("\n")):
        if number in fenced or _FENCE.search(line) or _NOT_PROSE.match(line) or _OUTPUT.match(line):
            yield "\n".join(run)
            run = []
        else:
            run.append(line)
    yield "\n".join(run)


def sentence_spans(passage: str) -> Iterator[tuple[int, int]]:
    """Yield each sentence's start and end offsets, breaking up run-on and overlong ones."""
    start = 0
    for end in (*(found.end() for found in _SENTENCE_END.finditer(passage)), len(passage)):
        rambles = end - start > _MIN_RUN_ON_CHARS and passage.count(",", start, end) < 2
        breaks = (_DICTATED_BREAK, _RULE_BEGINS) if rambles else ()
        turns = sorted(m.end() for one in breaks for m in one.finditer(passage, start, end))
        for stop in (*turns, end):
            while stop - start > MAX_SENTENCE_CHARS:
                space = passage.rfind(" ", start + 1, start + MAX_SENTENCE_CHARS)
                cut = space if space > 0 else start + MAX_SENTENCE_CHARS
                yield start, cut
                start = cut
            if passage[start:stop].strip():
                yield start, stop
            start = stop


def _fenced(text: str) -> set[int]:
    """Return the lines of fenced text. In a chat, a fence can stand anywhere on its line."""

    def as_markdown(line: str) -> str:
        marks = _FENCE.findall(line)
        if len(marks) % 2 == 0:
            return ""
        return line if line.lstrip().startswith(FENCE_MARKS) else marks[-1].replace('"', "~")

    if not _FENCE.search(text):
        return set()
    return fenced_lines("\n".join(map(as_markdown, text.split("\n"))))


def _unpasted(text: str) -> Iterator[str]:
    """Yield the prose before a paste and, as its end is unmarked, a personal last paragraph."""
    start = _paste_start(text)
    yield from prose_passages(text[:start])
    above, gap, last = text[start:].rstrip().rpartition("\n\n")
    fenced = text.rstrip().count("\n") - last.count("\n") - 1 in _fenced(text)  # The gap's line.
    # The paragraph under a finding's heading is the finding, however it is worded.
    finding = _REVIEW_HEADING.match(above.rpartition("\n\n")[2])
    stands_apart = gap and not (fenced or finding)
    if stands_apart and _PERSONAL.search(last) and _paste_start(last) == len(last):
        yield from prose_passages(last)


def _paste_start(text: str) -> int:
    """Return the offset at which pasted text seems to start, or the text's length."""
    starts = [len(text)]
    for introduction in _INTRODUCTION.finditer(text):
        line = text[max(0, introduction.start() - 80) : introduction.end()].rpartition("\n")[2]
        if not _OWN_RULE.search(line):
            starts.append(introduction.end())
            break
    if heading := _REVIEW_HEADING.search(text):
        # The paragraph above such a heading is the finding's title.
        starts.append(max(0, text[: heading.start()].rstrip().rfind("\n\n")))
    fenced, lines = _fenced(text), enumerate(text.split("\n"))
    if output := _OUTPUT.search("\n".join("x" * len(s) if n in fenced else s for n, s in lines)):
        # A line that ends in a colon, somewhere above, is where the paste was announced.
        colons = [found.end() for found in _ANNOUNCEMENT.finditer(text, 0, output.start() + 1)]
        starts.append(min([*colons, output.start()]))
    position = 0
    for paragraph in text.split("\n\n"):
        if _is_review(paragraph):
            # What stands above a review is its title, unless a person wrote it.
            starts.append(position if _PERSONAL.search(text, 0, position) else 0)
        position += len(paragraph) + 2
    return min(starts)


def _is_review(paragraph: str) -> bool:
    signs = len(_REVIEW_PROSE.findall(paragraph))
    return len(paragraph) > _MIN_REVIEW_CHARS and signs > len(_PERSONAL.findall(paragraph))
