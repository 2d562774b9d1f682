"""Parsing GitHub's list of pull requests, and finding the lines that templates put in them."""

import re
from collections import Counter
from datetime import datetime
from typing import NamedTuple

from greplica_git.git import trees
from greplica_git.git.blobs import BlobReader
from greplica_git.git.repo import Repo, decode
from greplica_git.history.messages.noise import is_bot
from greplica_git.schema.objects import Json
from greplica_git.text.secrets import REDACTED

_TEMPLATE = re.compile(r"(?i)(?:\.github/|docs/)?pull_request_template(?:\.\w+|/[^/]+)?")
_MIN_TEMPLATE_AUTHORS = 3  # A line that so many wrote came from a template, perhaps an old one.


class ListedPull(NamedTuple):
    """A closed pull request. A field that GitHub left null or out is empty."""

    number: int
    title: str
    body: str
    author: str
    by_bot: bool
    merged: bool
    merge_commit: str
    updated: int


def parse_pulls(items: list[Json], token: str | None) -> list[ListedPull]:
    return [_request(item, token) for item in items if isinstance(item.get("number"), int)]


def text_field(item: object, *keys: str) -> str:
    """Return the sanitised string at a path of keys, or "" if anything on the way is null."""
    for key in keys:
        item = item.get(key) if isinstance(item, dict) else None
    return item.replace("\0", "").encode(errors="replace").decode() if isinstance(item, str) else ""


def _request(item: Json, token: str | None) -> ListedPull:
    title, body = text_field(item, "title"), text_field(item, "body")
    if token:  # Whatever its shape, which `redact` may not know.
        written = rf"(?<!\w){re.escape(token)}(?!\w)"
        title, body = re.sub(written, REDACTED, title), re.sub(written, REDACTED, body)
    author = text_field(item, "user", "login")
    commit = text_field(item, "merge_commit_sha")
    return ListedPull(
        number=item["number"],
        title=" ".join(title.split()),
        body=body,
        author=author,
        by_bot=is_bot(f"{author}[bot]" if text_field(item, "user", "type") == "Bot" else author),
        merged=bool(item.get("merged_at")),
        merge_commit=commit if re.fullmatch(r"[0-9a-f]{40,64}", commit) else "",
        updated=_time(text_field(item, "updated_at") or text_field(item, "merged_at")),
    )


def _time(text: str) -> int:
    try:
        return int(datetime.fromisoformat(text).timestamp())
    except ValueError:
        return 0


def template_lines(repo: Repo) -> frozenset[str]:
    """Return the lines of the pull request templates at HEAD."""
    paths = filter(_TEMPLATE.fullmatch, trees.names(repo, "HEAD"))
    texts = [decode(data or b"") for data in map(BlobReader(repo).committed, paths)]
    return frozenset(line for text in texts for line in _lines(text))


def copied_lines(requests: list[ListedPull]) -> frozenset[str]:
    """Return the lines that several authors wrote, which must come from a template."""
    written = {(line, request.author) for request in requests for line in _lines(request.body)}
    authors = Counter(line for line, _ in written)
    return frozenset(line for line, count in authors.items() if count >= _MIN_TEMPLATE_AUTHORS)


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.lstrip("\ufeff").split("\n")}
