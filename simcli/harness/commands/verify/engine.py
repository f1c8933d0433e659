"""Verifies an engine: records it once, with every picture, and compares other runs with that."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from simcli.base.errors import SimulationError
from simcli.harness.commands.golden import Capture, match
from simcli.harness.commands.settings import Settings
from simcli.harness.commands.verify.outcome import Difference, PixelMode, TrialName, TrialResult, Verification
from simcli.harness.commands.verify.suspects import LIKELY_CAUSES, suspect_lines
from simcli.harness.judge.policy import Policy
from simcli.harness.record.recording import Recording
from simcli.harness.sources import Source
from simcli.harness.wording import count_of
from simcli.model.scene import Scene

Environments = Sequence[Mapping[str, str]]

_ORDER: tuple[PixelMode, ...] = ("exact", "tolerant", "unstable")
_ADVICE = {
    "exact": 'the same bytes in every trial, so pixels = "exact" holds here. Another GPU or driver was not tried',
    "tolerant": 'they differ as drivers do, so the scene needs pixels = "tolerant" under [golden]',
    "unstable": 'they differ by more than driver noise, so neither "exact" nor "tolerant" would hold',
}
_CAUSES = LIKELY_CAUSES | {
    "repeat": "the clock, unseeded random numbers, threads, or memory that was never set.",
    "older-cpu": "maths that depends on the CPU, such as sin, exp or a matrix product. Set golden.abs_tolerance.",
}


def verify_engine(
    scene: Scene, last_tick: int, jobs: int | None, seeds: Sequence[str], older: str, older_cpu: Environments
) -> Verification:
    """One run at a time, since an engine may write files."""
    assert scene.engine
    time, keys, settings = scene.spec.time, scene.spec.golden, Settings(jobs=jobs)
    time = replace(time, frames=-(-last_tick // time.ticks_per_frame) + 1)
    stored = replace(keys, enabled=True, pixels="tolerant", store_every=1, key_frames=())
    scene = replace(scene, spec=replace(scene.spec, time=time, golden=stored, expect=()))
    undrawn = replace(scene, spec=replace(scene.spec, golden=replace(stored, enabled=False)))
    seeds, policy = seeds[:1] if scene.engine and scene.engine.spec.command else seeds, Policy.of(stored)

    def attempt(name: TrialName, summary: str, environments: Environments, scene: Scene = scene) -> TrialResult:
        result = TrialResult(name, "pass" if environments else "skipped", summary)
        for environment in environments:
            with settings.open_source(scene, "software", {"PYTHONHASHSEED": "1", **environment}) as source:
                difference, pixels = _compare(source, first, policy, keys.tolerant)
            if has_pictures and scene is not undrawn and not (difference and difference.frame is None):
                result = replace(result, pixels=max(pixels, result.pixels or pixels, key=_ORDER.index))
            if difference:
                cause = None if result.pixels == "tolerant" else _CAUSES[name]
                suspects = suspect_lines(scene, name) if cause else ()
                return replace(
                    result,
                    status="fail",
                    summary=difference.sentence,
                    difference=difference,
                    likely_cause=cause,
                    suspects=suspects,
                )
        return result

    with tempfile.TemporaryDirectory(prefix="simcli-") as folder:
        with settings.open_source(scene, "software", {"PYTHONHASHSEED": "1"}) as source:
            with Capture(Path(folder), source.describe(), policy) as capture:
                capture.play(source)
                first, _ = capture.finish(scene.name)
            has_pictures, draws = first.manifest.frames > 0, getattr(source, "draws_itself", False)
        others: list[tuple[TrialName, str, Environments, Scene]] = [
            ("hash-seed", count_of(len(seeds), "other hash seed"), [{"PYTHONHASHSEED": s} for s in seeds], scene),
            ("rewind", "an engine cannot be rewound", [], scene),
            ("undrawn", "a run that draws nothing" if draws else "the engine draws nothing", [{}] * draws, undrawn),
            ("older-cpu", older, older_cpu, scene),
        ]
        trials = [attempt("repeat", "a second process", [{}])]
        if (difference := trials[0].difference) and difference.frame is None:
            trials += [TrialResult(name, "skipped", "needs two runs that agree") for name, *_ in others]
        else:
            trials += [attempt(*trial) for trial in others]
    pixels = max((trial.pixels for trial in trials if trial.pixels), key=_ORDER.index, default=None)
    advice = _ADVICE[pixels] if pixels else "not judged, since the states differ" if has_pictures else "there are none"
    if pixels == "tolerant" and keys.tolerant:
        advice = 'they differ as drivers do, which the scene\'s pixels = "tolerant" allows'
    advice = "simcli draws them, so they are exact wherever the state is" if pixels == "exact" and not draws else advice
    return Verification(scene.name, time.last_tick + 1, tuple(trials), pixels, advice)


def _compare(source: Source, first: Recording, policy: Policy, tolerant: bool) -> tuple[Difference | None, PixelMode]:
    try:
        split, frames = match(source, first, policy, to_the_end=True)
    except SimulationError as error:
        tick = re.search("[0-9]+", error.place)
        return Difference(int(tick[0]) if tick else 0, error=error.problem), "exact"
    if split:
        lead = split.lead(lambda _: 0)
        return Difference(lead.tick, lead.entity, lead.field, lead.expected, lead.actual, tuple(split.real)), "exact"
    pixels: PixelMode = "unstable" if frames.failed else "tolerant" if frames.tolerated else "exact"
    if spans := frames.failed or (frames.tolerated if not tolerant else None):
        return Difference(spans[0][0] * first.manifest.ticks_per_frame, frame=spans[0][0]), pixels
    return None, pixels
