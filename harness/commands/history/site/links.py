"""Finds the web pages of commits, from the address of their repository."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

from harness.commands.history.culprits import spec_places
from harness.commands.history.nights import NightLog
from harness.errors import UsageError

_SCP_LIKE = re.compile(r"(?:[^@/]+@)?([\w.-]{2,}):(?!//)(.+)")  # As in git@host:group/project.
_HOST = re.compile(r"[\w.-]+")


@dataclass(frozen=True)
class Links:
    """A commit's page is `prefix` plus its id. With no prefix, there are no links."""

    prefix: str | None

    def commit(self, commit: str | None) -> str | None:
        return self.prefix + quote(commit, safe="") if self.prefix and commit else None

    def between(self, good: str | None, bad: str | None) -> str | None:
        """GitHub, GitLab and Gitea list the commits between two at the same address."""
        if not (self.prefix and self.prefix.endswith("/commit/") and good and bad and good != bad):
            return None
        ends = "...".join(quote(each, safe="") for each in (good, bad))
        return f"{self.prefix.removesuffix('commit/')}compare/{ends}"


def of_repository(remote: str) -> Links:
    if not (prefix := _commit_prefix(remote)):
        raise UsageError("--repository takes an address such as https://HOST/GROUP/PROJECT")
    return Links(prefix)


def of_log(log: NightLog) -> Links:
    """Use the address that the data state, or else the remote of the repository around them."""
    if log.commit_url:
        return Links(_web_address(log.commit_url))
    from harness.measure.builds.git import Repository

    stored = next((night.stored for night in reversed(log.nights) if night.stored), None)
    home = log.home if log.home is None or log.home.is_dir() else log.home.parent
    for folder in filter(None, (stored and spec_places(stored)[1], home, Path())):
        repository = Repository(folder)
        if remotes := (repository.ask("remote") or "").split():
            name = "origin" if "origin" in remotes else remotes[0]
            return Links(_commit_prefix(repository.ask("remote", "get-url", "--", name) or ""))
    return Links(None)


def _commit_prefix(remote: str) -> str | None:
    if found := _SCP_LIKE.fullmatch(remote):
        remote = f"ssh://{found[1]}/{found[2].lstrip('/')}"
    if not (address := _web_address(remote)):
        return None
    host = urlsplit(address).netloc
    pages = "-/commit" if "gitlab" in host else "commits" if host == "bitbucket.org" else "commit"
    return f"{address.rstrip('/').removesuffix('.git')}/{pages}/"


def _web_address(url: str) -> str | None:
    """Return it without any user or token, if it can be a web page's."""
    try:
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https")
        port = f":{parts.port}" if is_web and parts.port else ""
    except ValueError:
        return None
    if not (is_web or parts.scheme in ("ssh", "git")) or not _HOST.fullmatch(parts.hostname or ""):
        return None
    scheme = parts.scheme if is_web else "https"
    return f"{scheme}://{parts.hostname}{port}{quote(parts.path, safe='/%+~')}"
