"""The shell commands that reproduce and accept a failure. People paste them, so they are only ever built from facts."""

from dataclasses import replace
from pathlib import Path

from simcli.harness.record.results import DEFAULT_RESULTS
from simcli.harness.record.verdict import Invocation, Verdict
from simcli.harness.wording import command_line, shown_path


def with_commands(verdict: Verdict, results: Path, acceptable: bool) -> Verdict:
    """A verdict with no scene file is a pytest check's, which is accepted by its name."""
    given = verdict.invocation or Invocation()
    sets = [word for override in given.overrides for word in ("--set", override)]
    accept = ["accept", verdict.scene or verdict.name, *sets, *["--allow-blank"] * given.allow_blank]
    accept += ["--golden", given.golden] if given.golden else []
    accept += ["--results", shown_path(results)] if shown_path(results) != DEFAULT_RESULTS.as_posix() else []
    reproduce = None
    if verdict.scene and verdict.first_frame is not None:
        backend = ("--backend", verdict.backend) if verdict.backend not in ("", "software") else ()
        # Without the comma it would be a count of frames.
        reproduce = command_line("render", verdict.scene, "--frames", f"{verdict.first_frame},", *backend, *sets)
    elif verdict.scene and verdict.first_tick is not None:
        reproduce = command_line("dump", verdict.scene, "--ticks", str(verdict.first_tick), *sets)
    return replace(verdict, accept=command_line(*accept) if acceptable else None, reproduce=reproduce)
