"""Finding the GitHub repository that a clone belongs to, and the API that may be called for it."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from greplica_git.git.hosts import remotes
from greplica_git.git.repo import Repo
from greplica_git.schema.errors import GreplicaError
from greplica_git.store.settings import user_file


class GitHubProject(NamedTuple):
    host: str
    name: str  # owner/repository
    api: str  # The base URL. It comes from the user's settings or from us, never from a remote.

    @property
    def token_variables(self) -> tuple[str, str]:
        """The environment variables that `gh` reads this host's token from, in its order."""
        if _is_hosted_by_github(self.host):
            return "GH_TOKEN", "GITHUB_TOKEN"
        return "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"


def find_project(repo: Repo, hosts: tuple[str, ...]) -> GitHubProject:
    """Return the project of the first remote that is on github.com or on a configured host."""
    apis = dict(map(_parse_host_entry, hosts))
    # In a fork, the pull requests are upstream.
    listed = remotes(repo, "upstream", "origin")
    named = [(each.host, each.project) for each in listed if each.project.count("/") == 1]
    for host, name in named:
        if api := apis.get(host, "https://api.github.com" if host == "github.com" else None):
            return GitHubProject(host, name, api)
    if not named:
        raise GreplicaError("no remote names a GitHub repository; add one with `git remote add`")
    raise GreplicaError(
        f"{named[0][0]} is not a known GitHub host; if it is one, "
        f"add it to `hosts` under [github] in {user_file()}"
    )


def configured_hosts(hosts: tuple[str, ...]) -> set[str]:
    return {host for host, _ in map(_parse_host_entry, hosts)}


def _is_hosted_by_github(host: str) -> bool:
    return host.endswith(".ghe.com") or host in ("github.com", "api.github.com")


def _parse_host_entry(entry: str) -> tuple[str, str]:
    """Return the remote host and the API URL that an entry of `github.hosts` stands for."""
    entry = entry.strip().rstrip("/")
    if not re.fullmatch(r"[\w.-]+(?::\d{1,5})?|https?://[\w.-]+(?::\d{1,5})?[\w./-]*", entry):
        raise GreplicaError(
            f"an entry of github.hosts in {user_file()} is neither a host name nor an API URL; "
            'write it as "git.example.com" or "https://git.example.com/api/v3"'
        )
    host = urlsplit(entry if "://" in entry else f"//{entry}").hostname or ""
    if _is_hosted_by_github(host):
        host = host.removeprefix("api.")
        return host, f"https://api.{host}"
    return host, entry if "://" in entry else f"https://{entry}/api/v3"
