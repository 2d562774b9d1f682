"""Parsing a task's text into its title, prose, code, tracebacks, paths and error messages."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from greplica_git.text import terms
from greplica_git.text.markdown import FENCE_MARKS, fenced_lines

CHARS_AT_EACH_END = 10_000  # A long prompt is a request with text pasted before or after it.

# A word's weight, by where it is.
_TITLE_WEIGHT, _QUOTED_WEIGHT, _PROSE_WEIGHT = 3.0, 2.0, 1.0
_CODE_WEIGHT, _OUTPUT_WEIGHT = 0.7, 0.25
_MAX_TITLE_CHARS, _MAX_LINE_CHARS = 400, 1000
_MAX_MENTIONS, _MAX_MESSAGES = 60, 4
_NAME = r"[^\W\d]\w*"
_PATH = r"[\w@~.+/\\-]*\w\.[A-Za-z]\w{0,6}"
_MENTION = rf"(?<![\w@~.+/\\-])({_PATH})(?:\"?, line |:|#L|\()?(\d{{1,7}})?"
# Python prints the innermost frame last, and the others print it first.
_PYTHON_FRAME = (
    rf"\s*(?:File \"?)?(?:[A-Z]:)?[^\"]*?{_PATH}(?:\", line \d+,|:\d+,?)? in (\S+?)(?:\(.*)?\s*$"
)
_OTHER_FRAME = rf"\s*(?:(?:at|#\d+ \S+ in) (?:async |new )?([\w$.:<>]+(?=[ (]))?|\t).*{_PATH}:\d"
_MESSAGE = r"(?:Error|Exception|Warning|\berror|\bERR|\bpanic|\bfatal)\w*(?:\[\w+\])?:? (.{12,300})"
_ISSUE_TEMPLATE = r"<!--(?s:.{0,2000}?)-->|(?m:^\s*#{2,4} .{0,50}$|^\*\*.{0,80}\*\*:?\s*$)"
_CHECKED_BOX = r"(?m:^[-*] \[[xX]\] .*)"  # "I have searched the issues", not a thing to do.
_SESSION_PROMPT = r"\s*(?:>>>|In \[\d+\]:|\$) "
_VERSION = r"\s*[-*]?\s*[\w .-]{1,30}(?::|==| )\s*(?:v?\d+\.\d+\S*|None)(?:\s.{0,60})?$"


class PathMention(NamedTuple):
    """A path in a task's text. It may be from another machine, so only its end is matched."""

    path: str
    line: int | None
    function: str | None
    depth: int | None  # In a traceback: how many frames lie further in.


class ParsedTask(NamedTuple):
    """A task's text, parsed into weighted names, mentioned paths and error messages."""

    title: list[str]  # The names and words of its first line.
    weights: defaultdict[str, float]  # Each name and word of the whole text.
    named: dict[str, float]  # What is written as code, with the weight of its best place.
    mentions: list[PathMention]
    messages: list[str]
    phrases: dict[str, float]  # Two words of prose, as the name that they would make: dry_run.
    options: defaultdict[str, float]  # The same for hyphenated words, such as `--dry-run`.


def parse_task(text: str) -> ParsedTask:
    if len(text) > 2 * CHARS_AT_EACH_END:
        text = f"{text[:CHARS_AT_EACH_END]}\n{text[-CHARS_AT_EACH_END:]}"
    text = re.sub(f"{_ISSUE_TEMPLATE}|{_CHECKED_BOX}", "", text)
    lines = [line.rstrip() for line in text.strip().split("\n")]
    title = re.findall(_NAME, lines[0][:_MAX_TITLE_CHARS])
    task = ParsedTask(title, defaultdict(float), {}, [], [], {}, defaultdict(float))
    frames: list[PathMention] = []
    fenced, traced = fenced_lines("\n".join(lines)), False
    seen, in_session = set[str](), False
    for number, line in enumerate(lines):
        if number in fenced and line.lstrip().startswith(FENCE_MARKS):
            traced = in_session = False
            continue
        is_typed = re.match(_SESSION_PROMPT, line)
        in_session = bool(is_typed or (in_session and (line or number in fenced)))
        if frame := _parse_frame(line[:_MAX_LINE_CHARS]):
            frames.insert(0 if frame.depth else len(frames), frame)
            traced = True
        elif "." in line:
            for path, at in re.findall(_MENTION, line[:_MAX_LINE_CHARS]):
                task.mentions.append(PathMention(path, int(at) if at else None, None, None))
        is_in_traceback = frame or (traced and line[:1] in " -")
        if not is_in_traceback and (message := re.search(_MESSAGE, line[:_MAX_LINE_CHARS])):
            task.messages.append(message[1])
            traced = False
        if traced or (number and re.match(_VERSION, line[:100])):
            weight = _OUTPUT_WEIGHT if traced else 0
        elif in_session and not is_typed and not line.lstrip().startswith("..."):
            weight = _OUTPUT_WEIGHT
        elif is_typed or number in fenced or line.startswith(("    ", "\t")):
            weight = _CODE_WEIGHT
        else:
            weight = _PROSE_WEIGHT if number else _TITLE_WEIGHT
        if line not in seen:
            seen.add(line)
            _count_names(task, re.sub(r"https?://\S+", "", line), weight)
    mentions = [frame._replace(depth=depth) for depth, frame in enumerate(frames)]
    mentions = mentions[:_MAX_MENTIONS] + list(dict.fromkeys(task.mentions))[:_MAX_MENTIONS]
    messages = list(dict.fromkeys(task.messages))[-_MAX_MESSAGES:]
    return task._replace(mentions=mentions, messages=messages)


def _parse_frame(line: str) -> PathMention | None:
    """Parse a traceback line. `depth` is 1 if later frames are deeper, as in Python."""
    if "." not in line or not (" in " in line or ":" in line):
        return None
    python = re.match(_PYTHON_FRAME, line) if re.match(r"\s*(?:File |\S+ in \S)", line) else None
    found = python or re.match(_OTHER_FRAME, line)
    location = line[: python.start(1)] if python else line
    if not found or not (places := re.findall(_MENTION, location)):
        return None
    path, number = places[-1]
    function = re.split(r"[.:$]", found[1])[-1] if found[1] else None
    return PathMention(path, int(number) if number else None, function, int(bool(python)))


def _count_names(task: ParsedTask, line: str, weight: float) -> None:
    """Add a line's names to the report's weights. Names written as code count for more."""
    if not weight:
        return
    is_prose = weight in (_TITLE_WEIGHT, _PROSE_WEIGHT)
    for phrase in map("_".join, pairwise(re.findall("[a-z]+", line.lower()) if is_prose else ())):
        task.phrases.setdefault(phrase, weight)
    for option in terms.hyphenated(line):
        task.options[option] += max(weight, _QUOTED_WEIGHT)
    for place, part in enumerate(line.split("`")):
        quoted = place % 2 and is_prose
        own = max(weight, _QUOTED_WEIGHT) if quoted else weight
        for chain, call in re.findall(rf"({_NAME}(?:(?:\.|::){_NAME})*)(\(?)", part):
            names = re.split(r"\.|::", chain)
            for name in names:
                task.weights[name] += own
                is_odd = "_" in name or not (name.islower() or name.istitle())
                is_code = quoted or call or names[1:] or is_odd
                sure = own if is_code else own / 3
                task.named[name] = max(task.named.get(name, 0), sure)
