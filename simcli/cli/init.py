"""`simcli init`"""

from pathlib import Path

import click

_STEPS = (
    ("simcli test --update", "make the golden, and commit golden/ with the rest"),
    ("simcli test", "check against it; edit scenes/starter.toml to see a failure explained"),
    ("simcli accept", "make a failed result the new golden"),
    ("simcli render starter", "look at the frames"),
    ("pytest", "run tests/test_starter.py, with pytest installed"),
)


@click.command("init", short_help="Start a project: a scene, a test and a CI workflow.")
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option("--source", metavar="URL", help="Where CI installs simcli from.  [default: where this copy came from]")
def command(folder: Path, source: str | None) -> None:
    """Write a starter scene, its input script, a test and a GitHub Actions workflow. No file is overwritten."""
    from simcli.base.terminal import printable
    from simcli.harness.starter import WORKFLOW, write_starter
    from simcli.harness.starter.source import given_source, installed_source

    source = installed_source() if source is None else given_source(source)
    written = {}
    for name, is_new in write_starter(folder, source):
        written[name] = is_new
        click.echo(printable(f"{'wrote' if is_new else 'kept '}  {(folder / name).as_posix()}"))
    click.echo("\nNext:" if folder.samefile(".") else f"\nNext, in {printable(str(folder))}:")
    for step, purpose in _STEPS:
        click.echo(f"  {step:23}# {purpose}")
    if written[WORKFLOW] and (source is None or "file://" in source):
        click.echo(f"\nBefore you push, set SIMCLI_SOURCE in {WORKFLOW} to a URL of simcli that CI can reach.")
