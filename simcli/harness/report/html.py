"""The HTML report: one file that holds its own script, style and pictures, and may load nothing else."""

import base64
import hashlib
import html
import json
import string
import sys
from collections import Counter
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from simcli.base.terminal import printable, printable_lines
from simcli.base.version import __version__
from simcli.formats.atomic import write_atomically
from simcli.harness.report.entry import (
    DIFF_TITLE,
    Accept,
    Entry,
    FrameView,
    failures_by_turns,
    headline,
    shortened,
    status_words,
)
from simcli.harness.report.gallery import embed
from simcli.harness.report.outcomes import NO_SCENES, with_series_joined
from simcli.harness.wording import command_line

_SCRIPTS = ("dom", "pixels", "painter", "viewer", "scrubber", "plot", "list", "app")
_MOST_ENTRIES, _MOST_NOTES, _LONGEST_TEXT = 1000, 50, 4000
_PLOT_BYTES = 4_000_000


def write_html(path: Path, title: str, entries: Sequence[Entry], *, follow_links: bool = True) -> None:
    listed, tally = [*with_series_joined(entries)] or [NO_SCENES], headline(title, entries)
    shown = _in_order(listed)
    shots = [[] if entry.status == "pass" else entry.shots() for entry in shown]
    images = embed(shots)
    data: dict[str, Any] = {"title": title, "tally": tally, "version": __version__}
    data["entries"] = _plain_entries(shown, shots)
    data["statuses"] = {status: word.capitalize() for status, word in status_words(title).items()}
    sides = ("Expected (old)", "Actual (new)") if title == DIFF_TITLE else ("Expected", "Actual")
    data["sides"] = dict(zip(("expected", "actual"), sides, strict=True))
    data["andThen"] = "; " if sys.platform == "win32" else " && "  # Windows' own PowerShell has no &&
    lines = (printable(shortened(f"{each.name}  {each.status}  {each.finding}", 300)) for each in shown)
    page = _page(title, tally, "\n".join(lines), _as_text(data) | {"more": len(listed) - len(shown), "images": images})
    write_atomically(path, page, follow_links=follow_links)


def _in_order(entries: Sequence[Entry]) -> list[Entry]:
    """As many as fit. Failures come first, kind by kind, and the rare kinds ahead of the repeats."""
    fitting = [*failures_by_turns(entries), *(entry for entry in entries if entry.status == "pass")][:_MOST_ENTRIES]
    counts = Counter(entry.kind for entry in fitting)
    kinds = sorted(counts, key=counts.__getitem__)
    return sorted(fitting, key=lambda entry: (entry.status == "pass", entry.earlier, kinds.index(entry.kind)))


def _plain_entries(entries: Sequence[Entry], shots: Sequence[Sequence[FrameView]]) -> list[dict[str, Any]]:
    plain, room = [], _PLOT_BYTES
    for entry, wanted in zip(entries, shots, strict=True):
        plot = entry.plot() if entry.plot and room > 0 else None
        room -= len(json.dumps(plot))
        embedded = [shot.facts for shot in wanted if "images" in shot.facts]
        notes = [*entry.notes[:_MOST_NOTES]]
        if entry.earlier:
            notes.insert(0, "This failed in an earlier run, and has not been tested since.")
        if left_out := len(wanted) - len(embedded):
            which = f"{left_out:,} of these frames" if embedded else "this"
            notes.append(f"The report has no pictures of {which}: there was no room, or the files were gone.")
        if entry.plot and not plot and room <= 0:
            notes.append("The report has no room for this plot.")
        plain.append({
            "name": printable(entry.name),
            "status": entry.status,
            "cause": entry.cause,
            "summary": entry.summary,
            "facts": [*entry.facts.items()],
            "notes": notes,
            "commands": [(label, text) for label, text in entry.commands.items() if text and _is_whole(text)],
            "accept": entry.accept and _quoted(entry.accept),
            "tables": entry.tables,
            "timeline": entry.timeline,
            "shots": embedded,
            "plot": plot,
        })  # fmt: skip
    return plain


def _quoted(accept: Accept) -> dict[str, str] | None:
    """The page only puts these side by side, so it needs no rules of quoting."""
    start, whole = command_line(*accept.start), command_line(*accept.start, *accept.names)
    return {"start": start, "names": whole.removeprefix(start)} if _is_whole(whole) else None


def _is_whole(command: str) -> bool:
    """Whether the page would show the command uncut. One that is cut short could leave a quote open."""
    return len(printable_lines(command)) <= _LONGEST_TEXT


def _as_text(value: Any) -> Any:
    """Spells out control characters, such as those that reverse the text after them."""
    if isinstance(value, str):
        return shortened(value if value.isprintable() else printable_lines(value), _LONGEST_TEXT)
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
