"""`simcli init`"""

import shlex
from pathlib import Path

import click

_STEPS = (
    ("simcli test --update", "make the golden, and commit golden/ with the rest"),
    ("simcli test", "check against it; edit scenes/{} to see a failure explained"),
    ("simcli accept", "make a failed result the new golden"),
    ("simcli render starter", "look at the frames"),
    ("pytest", "run tests/test_starter.py, with pytest installed"),
)


@click.command("init", short_help="Start a project: a scene, a test and a CI workflow.")
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--engine",
    type=click.Choice(["python", "c", "pygame", "mujoco", "gymnasium"], case_sensitive=False),
    help="Start from a program of this kind, not from a scene that simcli simulates.",
)
@click.option("--source", metavar="URL", help="Where CI installs simcli from.  [default: where this copy came from]")
def command(folder: Path, engine: str | None, source: str | None) -> None:
    """Write a starter scene, its input script, a test and a GitHub Actions workflow. No file is overwritten."""
    from simcli.base.terminal import printable
    from simcli.harness.commands.starter import STARTERS, WORKFLOW, write_starter
    from simcli.harness.commands.starter.source import given_source, installed_source

    source = installed_source() if source is None else given_source(source)
    starter, written = STARTERS[engine or "scene"], {}
    for name, is_new in write_starter(folder, source, engine or "scene"):
        written[name] = is_new
        click.echo(printable(f"{'wrote' if is_new else 'kept '}  {(folder / name).as_posix()}"))
    click.echo("\nNext:" if folder.samefile(".") else f"\nNext, in {printable(str(folder))}:")
    if starter.package:
        click.echo(f"  pip install {shlex.quote(starter.package)}")
    for step, purpose in _STEPS:
        click.echo(f"  {step:23}# {purpose.format((*starter.program, 'starter.toml')[0])}")
    if engine and not written["scenes/starter.toml"]:
        click.echo(f"\nscenes/starter.toml was kept, so it may not run the {engine} starter. For that, use a new DIR.")
    if not written[".gitattributes"]:
        click.echo("\nTo fold goldens in pull requests, .gitattributes needs the line: golden/** linguist-generated")
    if written[WORKFLOW] and (source is None or "file://" in source):
        click.echo(f"\nBefore you push, set SIMCLI_SOURCE in {WORKFLOW} to a URL of simcli that CI can reach.")
