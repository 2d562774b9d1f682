"""Which GitHub repository a clone belongs to, and where its API may be called."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from greplica_git.config import user_file
from greplica_git.errors import GreplicaError
from greplica_git.git.repo import Repo

# In a fork, the pull requests are upstream.
_PREFERRED = {"upstream": 0, "origin": 1}
_GITHUB = {"github.com", "www.github.com", "ssh.github.com"}
_REMOTE = re.compile(
    r"(?:[a-z+]+://(?:[^/]*@)?(?P<url_host>[\w.-]+)(?::\d+)?/|(?:[^/@]+@)?(?P<scp_host>[\w.-]+):/?)"
    r"(?P<name>\w[\w.-]*/(?!\.\.?/?$)[\w.-]+?)(?:\.git)?/?",
    re.ASCII,
)


class Project(NamedTuple):
    host: str
    name: str  # owner/repository
    api: str  # The base URL. It comes from the user's settings or from us, never from a remote.


def find_project(repo: Repo, hosts: tuple[str, ...]) -> Project:
    """The project of the first remote that is on github.com or on a configured host."""
    apis = dict(map(_configured, hosts))
    remotes = list(_remotes(repo))
    for host, name in remotes:
        if api := apis.get(host, "https://api.github.com" if host == "github.com" else None):
            return Project(host, name, api)
    if not remotes:
        raise GreplicaError("no remote names a GitHub repository; add one with `git remote add`")
    raise GreplicaError(
        f"{remotes[0][0]} is not a known GitHub host; if it is one, "
        f"add it to `hosts` under [github] in {user_file()}"
    )


def _remotes(repo: Repo) -> Iterator[tuple[str, str]]:
    listed = [line.split() for line in (repo.ask("remote", "-v") or "").splitlines()]
    fetched = [words for words in listed if words[2:3] == ["(fetch)"]]
    for _, url, *_ in sorted(fetched, key=lambda words: _PREFERRED.get(words[0], len(_PREFERRED))):
        if match := _REMOTE.fullmatch(url):
            host = (match["url_host"] or match["scp_host"]).lower()
            yield "github.com" if host in _GITHUB else host, match["name"]


def _configured(entry: str) -> tuple[str, str]:
    """The host of the remotes that an entry of `github.hosts` serves, and its API."""
    entry = entry.strip().rstrip("/")
    if not re.fullmatch(r"[\w.-]+(?::\d{1,5})?|https?://[\w.-]+(?::\d{1,5})?[\w./-]*", entry):
        raise GreplicaError(
            f"an entry of github.hosts in {user_file()} is neither a host name nor an API URL; "
            'write it as "git.example.com" or "https://git.example.com/api/v3"'
        )
    host = urlsplit(entry if "://" in entry else f"//{entry}").hostname or ""
    hosted = host.endswith(".ghe.com") or host in ("github.com", "api.github.com")
    if hosted:
        host = host.removeprefix("api.")
        return host, f"https://api.{host}"
    return host, entry if "://" in entry else f"https://{entry}/api/v3"
