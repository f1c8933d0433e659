"""`simcli list`"""

import click


@click.command("list")
def command() -> None:
    """List the scenes in ./scenes and the bundled ones."""
    from simcli.pipeline.loading import catalogue

    entries = catalogue()
    width = max((len(entry.name) for entry in entries), default=0)
    for entry in entries:
        click.echo(f"{entry.name:<{width}}  {entry.origin:<8}  {entry.description}".rstrip())
