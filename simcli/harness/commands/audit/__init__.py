"""Proves that a scene's checks can fail: makes small changes to the scene, and sees which go unnoticed."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from simcli.base.errors import SimcliError
from simcli.base.terminal import printable
from simcli.harness.commands.audit.auditor import MutationResult, try_mutations
from simcli.harness.commands.audit.mutations import NUDGE_DEGREES, TINT_LEVELS
from simcli.harness.commands.check import load_for_golden
from simcli.harness.commands.settings import Settings
from simcli.harness.record.typed_json import to_json
from simcli.harness.record.verdict import Status
from simcli.harness.wording import count_of

_PHRASES = {
    "hide": "hiding {}",
    "tint": f"tinting {{}} by {TINT_LEVELS} levels",
    "nudge": f"turning the {{}} by {NUDGE_DEGREES} degrees",
    "drop": "dropping `{}`",
    "break": "{}",
}


@dataclass(frozen=True)
class Audit:
    name: str
    status: Status
    exit_status: int
    changes: tuple[MutationResult, ...] = ()
    error: str | None = None


def audit_file(path: Path, settings: Settings, name: str, *, gl_tolerance: bool = False) -> Audit:
    try:
        scene = dataclasses.replace(load_for_golden(path, settings, settings.golden / name, advise=True), name=name)
        changes = tuple(try_mutations(scene, settings, gl_tolerance=gl_tolerance))
    except SimcliError as error:
        return Audit(name, "fail", error.exit_status, error=str(error))
    missed = any(change.caught_by is None for change in changes)
    return Audit(scene.name, "fail" if missed else "pass", int(missed), changes)


def describe_audit(audit: Audit) -> list[str]:
    missed = [change for change in audit.changes if change.caught_by is None]
    tolerated = [change for change in audit.changes if change.caught_by and change.within_gl_tolerance]
    caught = len(audit.changes) - len(missed)
    lines = [f"{audit.name}  {caught:,} of {count_of(len(audit.changes), 'change')} caught"]
    for label, changes in (("missed", missed), ("caught, but within the GL tolerance", tolerated)):
        lines += [f"    {label}: {_PHRASES[change.change].format(change.subject)}" for change in changes]
    return [printable(line) for line in lines]


def audits_json(audits: Sequence[Audit]) -> str:
    passed = audits and all(audit.status == "pass" for audit in audits)
    return to_json({"status": "pass" if passed else "fail", "scenes": [dataclasses.asdict(a) for a in audits]})
