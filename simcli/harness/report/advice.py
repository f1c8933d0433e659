"""The shell commands that reproduce and accept a failure. People paste them, so they are only ever built from facts."""

from dataclasses import replace
from pathlib import Path

from simcli.harness.record.results import DEFAULT_RESULTS
from simcli.harness.record.verdict import Invocation, Verdict
from simcli.harness.wording import command_line, relative_path

_CHECKOUT_SCENES = Path(__file__).parents[3] / "scenes"


def with_commands(verdict: Verdict, results: Path, acceptable: bool) -> Verdict:
    scene, reproduce = scene_word(verdict), None
    if verdict.scene and verdict.first_frame is not None:
        backend = ("--backend", verdict.backend) if verdict.backend not in ("", "software") else ()
        plane = [f"--{p.shows}" for p in verdict.pictures if p.frame == verdict.first_frame and p.shows != "color"]
        plane += ["--full"] if verdict.invocation and verdict.invocation.full else []
        frames = ("--frames", f"{verdict.first_frame},")  # without the comma it would be a count of frames
        reproduce = command_line("render", scene, *frames, *plane, *backend, *_sets(verdict))
    elif verdict.scene and verdict.first_tick is not None:
        reproduce = command_line("dump", scene, "--ticks", str(verdict.first_tick), *_sets(verdict))
    accept = command_line("accept", scene, *accept_options(verdict, results)) if acceptable else None
    return replace(verdict, accept=accept, reproduce=reproduce)


def scene_word(verdict: Verdict) -> str:
    """What names the scene on any machine. A verdict with no scene file is a pytest check's, which has only a name."""
    folder = Path(verdict.scene).parent
    bundled = folder.parts[-2:] == ("simcli", "bundled") or folder == _CHECKOUT_SCENES
    if not verdict.scene or (bundled and not Path("scenes", Path(verdict.scene).name).exists()):
        return verdict.name
    return relative_path(Path(verdict.scene))


def accept_options(verdict: Verdict, results: Path) -> list[str]:
    given = verdict.invocation or Invocation()
    options = [*_sets(verdict), *["--allow-blank"] * given.allow_blank]
    options += ["--golden", relative_path(Path(given.golden))] if given.golden else []
    if (folder := relative_path(results)) != DEFAULT_RESULTS.as_posix():
        options += ["--results", folder]
    return options


def _sets(verdict: Verdict) -> list[str]:
    return [word for override in (verdict.invocation or Invocation()).overrides for word in ("--set", override)]
