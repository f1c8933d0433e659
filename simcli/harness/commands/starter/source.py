"""Where a CI runner gets simcli. The project of that name on PyPI is another one, so this is always a URL."""

import contextlib
import json
import re
from importlib import metadata
from urllib.parse import urlsplit, urlunsplit

from simcli.base.errors import InputError, warn

_ARCHIVES = (".whl", ".tar.gz", ".zip")
_SCP_LIKE = re.compile(r"(\w+@[\w.-]+):(?!//)/?(.+)")
_URL = re.compile(r"(git\+)?(https?|ssh|git|file)://[^\s{}]+")


def installed_source() -> str | None:
    """The git URL and commit, or the archive on the web, that this copy was installed from."""
    with contextlib.suppress(metadata.PackageNotFoundError, ValueError, KeyError, TypeError):
        record = json.loads(metadata.distribution("simcli").read_text("direct_url.json") or "{}")
        url = record["url"]
        if "vcs_info" in record and record["vcs_info"]["vcs"] == "git":
            inside = f"#subdirectory={record['subdirectory']}" if "subdirectory" in record else ""
            return _without_secrets(f"git+{url.removeprefix('git+')}") + f"@{record['vcs_info']['commit_id']}{inside}"
        if "archive_info" in record and url.startswith("https://"):
            return _without_secrets(url)
    return None


def given_source(text: str) -> str:
    """A repository's address as people copy it, in the form that pip takes."""
    url = text.strip()
    if found := _SCP_LIKE.fullmatch(url):
        url = f"ssh://{found[1]}/{found[2]}"
    try:
        public = _without_secrets(url) if _URL.fullmatch(url) else None
    except ValueError:
        public = None
    if public is None:
        remedy = "Give a git repository or a wheel, such as https://HOST/OWNER/simcli.git."
        raise InputError("this is not a URL", place="--source", remedy=remedy)
    if public != url:
        warn("--source: its credentials and query were left out of the workflow. Give the runner a secret instead.")
    return public if public.startswith("git+") or urlsplit(public).path.endswith(_ARCHIVES) else f"git+{public}"


def _without_secrets(url: str) -> str:
    parts = urlsplit(url)
    user, _, host = parts.netloc.rpartition("@")
    login = f"{user.partition(':')[0]}@" if user and parts.scheme.endswith("ssh") else ""
    return f"{url.partition(':')[0]}://{login}{host}" + urlunsplit(("", "", parts.path, "", parts.fragment))
