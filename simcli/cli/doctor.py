"""`simcli doctor`"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from simcli.cli.options import json_option, write_json

if TYPE_CHECKING:
    from simcli.harness.commands.doctor import Checkup


@click.command("doctor", short_help="Show what this machine can run, and how to fix the rest.")
@json_option("the findings")
def command(json_file: str | None) -> None:
    """Try each back end, and list versions, EGL devices, the compile cache and extras, with remedies.

    What is missing does not change the exit status, since the software path needs none of it.
    """
    import dataclasses
    import json

    from simcli.harness.commands.doctor import examine

    checkup = examine()
    write_json(json_file, json.dumps(dataclasses.asdict(checkup), indent=2) + "\n")
    if json_file != "-":
        click.echo("\n".join(_lines(checkup)))


def _lines(checkup: "Checkup") -> Iterator[str]:
    from simcli.harness.commands.doctor import Probe

    yield "Versions"
    yield f"  {'platform':<10} {checkup.platform}, {checkup.cores} core{'s' * (checkup.cores != 1)}"
    yield from (f"  {name:<10} {version or 'not installed'}" for name, version in checkup.versions.items())
    devices = [Probe(str(d.index), d.driver is not None, str(d.driver or d.problem)) for d in checkup.egl_devices]
    sections = {
        "Back ends": checkup.backends,
        "EGL devices (SIMCLI_EGL_DEVICE chooses one)" if devices else "EGL devices: none": devices,
        "Compile cache": checkup.cache,
        "Extras": checkup.extras,
    }
    for title, findings in sections.items():
        yield f"\n{title}"
        for finding in findings:
            yield f"  {finding.name:<10} {'ok' if finding.ok else 'no'}  {finding.detail}"
            if finding.remedy:
                yield f"{'':17}{finding.remedy}"
