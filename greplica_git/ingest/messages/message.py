"""The parts of a commit message."""

import re
from typing import NamedTuple

from greplica_git.text.secrets import redact


class Message(NamedTuple):
    subject: str  # The first line, redacted.
    body: str  # Prose only: redacted, with no trailers, templates, logs or code.
    type: str | None  # Of a conventional commit, in lower case.
    scope: str | None  # Its scope, or the area of `area: subject`.
    summary: str  # The subject without its prefix and its references.
    breaking: bool
    is_fix: bool
    reverts: tuple[str, ...]  # Ids, perhaps abbreviated, of the commits that it reverts.
    reverted_subject: str | None  # Set for every revert that names a subject.
    picked_from: tuple[str, ...]  # Ids of the commits that it was cherry-picked from.


def parse(raw: str) -> Message:
    subject, _, body = redact(raw).strip().partition("\n")
    subject = subject.strip()
    prefix = re.match(r"(\w+)(?:\(([^)]*)\))?(!)?: ", subject)
    reverted = re.match(r'Revert "(.*)"', subject)
    return Message(
        subject,
        body.strip(),
        prefix[1].lower() if prefix else None,
        prefix[2] if prefix else None,
        subject[prefix.end() :] if prefix else subject,
        bool(prefix and prefix[3]),
        "fix" in subject.lower(),
        tuple(re.findall(r"This reverts commit ([0-9a-f]{7,64})", body)),
        reverted[1] if reverted else None,
        tuple(re.findall(r"cherry picked from commit ([0-9a-f]{7,64})", body)),
    )
