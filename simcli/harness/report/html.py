"""The HTML report: one file that holds its own script, style and pictures, and may load nothing else."""

import base64
import hashlib
import html
import json
import string
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from simcli.base.terminal import inert, printable
from simcli.base.version import __version__
from simcli.formats.atomic import write_atomically
from simcli.harness.record.verdict import Verdict
from simcli.harness.report.cases import NO_SCENES, Outcome, cases_of, headline, shortened
from simcli.harness.report.entry import Entry
from simcli.harness.report.files import comparison_entries
from simcli.harness.report.gallery import embed
from simcli.harness.report.scenes import scene_entry

_SCRIPTS = ("dom", "pixels", "painter", "viewer", "scrubber", "plot", "app")
_MOST_ENTRIES, _MOST_NOTES, _LONGEST_TEXT = 1000, 50, 4000
_PLOT_BYTES = 4_000_000


def write_html(
    path: Path,
    outcomes: Sequence[Outcome],
    *,
    results: Path = Path("simcli-results"),
    title: str = "simcli test",
    commands: Mapping[str, str] | None = None,
    follow_links: bool = True,
) -> None:
    """`results` is where the verdicts' scenes left their folders. `commands` are shown, by label, with each failure."""
    entries = []
    for outcome in outcomes:
        entries += [scene_entry(outcome, results)] if isinstance(outcome, Verdict) else comparison_entries(outcome)
    entries = sorted(entries, key=lambda entry: entry.case.status == "pass") or [Entry(NO_SCENES)]
    shown = entries[:_MOST_ENTRIES]
    images = embed([entry.shots for entry in shown])
    tally = headline(cases_of(outcomes))
    data = {
        "title": title,
        "tally": tally,
        "version": __version__,
        "entries": _plain_entries(shown, commands or {}),
        "more": len(entries) - len(shown),
    }
    lines = (printable(shortened(f"{each.case.name}  {each.case.status}  {each.case.finding}", 300)) for each in shown)
    page = _page(title, tally, "\n".join(lines), _as_text(data) | {"images": images})
    write_atomically(path, page, follow_links=follow_links)


def _plain_entries(entries: Sequence[Entry], commands: Mapping[str, str]) -> list[dict[str, Any]]:
    plain, room = [], _PLOT_BYTES
    for entry in entries:
        case, plot = entry.case, entry.plot() if entry.plot and room > 0 else None
        room -= len(json.dumps(plot))
        shots = [shot.facts for shot in entry.shots if "images" in shot.facts]
        lacking = {"pictures": entry.shots and not shots, "plot": entry.plot and not plot and room <= 0}
        offered = {**entry.commands, **commands} if case.status != "pass" else {}
        plain.append({
            "name": printable(case.name),
            "status": case.status,
            "cause": case.cause,
            "summary": case.summary,
            "facts": [*entry.facts.items()],
            "notes": entry.notes[:_MOST_NOTES],
            "commands": [(label, command) for label, command in offered.items() if command],
            "tables": entry.tables,
            "timeline": entry.timeline,
            "shots": shots,
            "plot": plot,
            "lacking": [what for what, lacks in lacking.items() if lacks],
        })  # fmt: skip
    return plain


def _as_text(value: Any) -> Any:
    """Spells out control characters, such as those that reverse the text after them."""
    if isinstance(value, str):
        return shortened(value if value.isprintable() else inert(value), _LONGEST_TEXT)
    if isinstance(value, dict):
        return {key: _as_text(item) for key, item in value.items()}
    return [_as_text(item) for item in value] if isinstance(value, list | tuple) else value


def _page(title: str, tally: str, text: str, data: dict[str, Any]) -> str:
    style = _source("style.css")
    script = "".join(_source(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src '{_hash(script)}'; style-src '{_hash(style)}'; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    # Without a `<`, nothing in the data can end its element.
    packed = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    words = {"title": html.escape(title), "tally": tally, "text": html.escape(text)}
    return string.Template(_source("page.html")).substitute(
        words, policy=policy, style=style, script=script, data=packed
    )


def _source(name: str) -> str:
    """Line ends become LF, as they do in the browser before it checks the hashes."""
    return (resources.files(__package__) / "page" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
