"""Taking what a person typed out of a prompt, and cutting prose into sentences.

Every piece returned is one unbroken span of its input, so a quote made of it is word for word.
"""

import re
from collections.abc import Iterator

MAX_PROSE = 20_000  # Characters of one message that the gates look at.
MAX_SENTENCE = 320

# A message that starts with one of these was written by a program.
_MACHINE_STARTS = (
    "# AGENTS.md instructions",
    "Base directory for this skill",
    "Caveat: The messages below",
    "Implement the following plan:",
    "Operation stopped by hook:",
    "PLEASE IMPLEMENT THIS PLAN",
    "Stop hook feedback:",
    "This session is being continued",
    "Warning: ",
    "[Request interrupted",
    '{"',
)
_HOST_STARTS = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_HOST_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_RULES_BLOCK = ("<!-- greplica-git:begin -->", "<!-- greplica-git:end -->")
# These hold a program's text wherever they stand. The set keeps growing, so any other element
# that starts a line and is closed counts too.
_WRAPPER = re.compile(
    r"(?:command|local-command|bash|task|system|session-start|teammate|greplica)-[a-z-]+"
    r"|(?:ide|user|system|environment|turn|subagent|hook)_[a-z_]+"
)
_TYPED_ELEMENT = "command-args"
_OPENING = re.compile(rf"<([A-Za-z][\w-]{{0,40}})(?: [^<>]{{0,300}})?>|{_RULES_BLOCK[0]}")
_CLOSING = re.compile(rf"</[A-Za-z][\w-]{{0,40}}>|{_RULES_BLOCK[1]}")

_FENCES = ("```", '"""', "~~~")
_PASTED_LINE = re.compile(
    r"[ \t]*(?:[>❯⎿⏺│├└$#/{}\[|@+✓✗]|===|---|\d+ +[+|-]|\d{4}-\d\d-\d\d[T ]\d|at \S+ \(|File \""
    r"|(?i:error|warning|fatal|panic|hint|npm err)\S{0,12}[:!]|\w+(?:Error|Exception|Warning)\b:"
    r"|[\w./-]+\.\w+:\d+:|E {3}|FAIL|Traceback)"
)
# The user's own line that ends here introduces somebody else's text.
_INTRODUCTION = re.compile(
    r"\b(?:feedback|comments?|review(?:er)?|copilot|bugbot|findings?|suggestions?|errors?|output"
    r"|logs?|says?|said|wrote|prints?|issues?|failures?|(?:about|at|fix|address|check) this"
    r"|getting this|see(?:ing)? this|another one|this one|next one)\b[^:\n]{0,40}:(?=\s)",
    re.IGNORECASE,
)
_REVIEW_HEADING = re.compile(
    r"^\W{0,4}(?:(?:Low|Medium|High|Critical) Severity|P[0-3]\b|Suggested (?:change|fix)"
    r"|Severity:|nitpick\b)",
    re.MULTILINE,
)
# A review bot's prose: impersonal, polished, and about consequences.
_REVIEW_PROSE = re.compile(
    r"\b[Cc]onsider (?:\w+ing|an?|the|whether)\b|\b[Ll]ines? \d+|\bHowever,"
    r"|\b(?:This|which) (?:could|can|would|will|may|means|causes|makes|creates|leads|results)\b"
    r"|\bshould be updated\b| — "
)
_PERSONAL = re.compile(r"\b(?:i|we|you|let'?s|please|my|our|don'?t|no,)(?!\w)", re.IGNORECASE)
_REVIEW_LENGTH = 200

_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)(?<=[^.\d])\.(?=\s)|[!?](?=\s)|\d\.(?= [A-Z])(?<=[\w ]{2}\d\.)|\n"
)
# People who dictate leave out the full stops, but not the words with which they move on.
_MOVING_ON = re.compile(
    r" (?=(?:and (?:then|also|so|yeah)|oh and|anyways?|so (?:yeah|basically|just|please|anyway)"
    r"|ok(?:ay)? so|by the way|after that|but (?:yeah|anyway|please|also)|um+|uh+) )"
)
_RAMBLING = 160


def is_injected(text: str) -> bool:
    return not any(part.strip() for part in _unwrapped(text))


def typed_passages(text: str) -> list[str]:
    """The user's own prose: no injected text, and nothing that looks pasted."""
    return [
        passage.strip()
        for part in _unwrapped(text)
        for passage in _unpasted(part[:MAX_PROSE])
        if passage.strip()
    ]


def prose_passages(text: str) -> Iterator[str]:
    """Runs of lines that are not code, logs or quotation."""
    run: list[str] = []
    fenced = False
    for line in text.split("\n"):
        fences = sum(map(line.count, _FENCES))
        if fenced or fences or _PASTED_LINE.match(line[:200]):
            yield "\n".join(run)
            run = []
        else:
            run.append(line)
        fenced ^= fences % 2 == 1
    yield "\n".join(run)


def sentences(passage: str) -> Iterator[tuple[int, int]]:
    """Where each sentence starts and ends."""
    start = 0
    for end in (*(found.end() for found in _SENTENCE_END.finditer(passage)), len(passage)):
        rambles = end - start > _RAMBLING
        turns = [m.end() for m in _MOVING_ON.finditer(passage, start, end)] if rambles else []
        for stop in (*turns, end):
            while stop - start > MAX_SENTENCE:
                space = passage.rfind(" ", start + 1, start + MAX_SENTENCE)
                cut = space if space > 0 else start + MAX_SENTENCE
                yield start, cut
                start = cut
            if passage[start:stop].strip():
                yield start, stop
            start = stop


def _unwrapped(text: str) -> Iterator[str]:
    for position, part in enumerate(_outside_elements(text)):
        start = part.lstrip()
        if start.startswith(_MACHINE_STARTS) and (position == 0 or start[0] != "{"):
            return
        if start.startswith(_HOST_STARTS):
            request = _HOST_REQUEST.search(part)
            part = part[request.end() :] if request else ""
        yield part


def _outside_elements(text: str) -> Iterator[str]:
    last_closing = {found[0]: found.start() for found in _CLOSING.finditer(text)}
    start = position = 0
    while found := _OPENING.search(text, position):
        name, position = found[1], found.end()
        closing = f"</{name}>" if name else _RULES_BLOCK[1]
        closed = last_closing.get(closing, -1) >= position
        alone = found.start() == start or text[max(0, found.start() - 9) : found.start()].rstrip(
            " \t"
        )[-1:] in ("", "\n")
        known = not name or _WRAPPER.fullmatch(name)
        if not ((known and (closed or alone)) or (closed and alone)):
            continue
        yield text[start : found.start()]
        if not closed:
            return
        end = text.find(closing, position)
        if name == _TYPED_ELEMENT:
            yield text[position:end]
        start = position = end + len(closing)
    yield text[start:]


def _unpasted(text: str) -> Iterator[str]:
    if introduction := _INTRODUCTION.search(text):
        text = text[: introduction.end()]
    if heading := _REVIEW_HEADING.search(text):
        # The paragraph above such a heading is the finding's title.
        text = text[: heading.start()].rstrip().rpartition("\n\n")[0]
    for passage in prose_passages(text):
        paragraphs = passage.split("\n\n")
        review = next((n for n, one in enumerate(paragraphs) if _is_review(one)), None)
        if review is not None:
            yield "\n\n".join(p for p in paragraphs[: min(review, 1)] if _PERSONAL.search(p))
            return
        yield passage


def _is_review(paragraph: str) -> bool:
    signs = len(_REVIEW_PROSE.findall(paragraph))
    return len(paragraph) > _REVIEW_LENGTH and signs > len(_PERSONAL.findall(paragraph))
