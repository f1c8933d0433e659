"""`simcli schema`"""

import click


@click.command("schema")
@click.option("-o", "--output", default="-", metavar="FILE", help="Standard output by default.")
def command(output: str) -> None:
    """Print a JSON Schema of scene files, for completion in editors."""
    import json

    from simcli.pipeline.dumping import text_output
    from simcli.pipeline.loading import CONTROLLERS
    from simcli.scene.schema import scene_schema

    with text_output(output) as write:
        write(json.dumps(scene_schema(CONTROLLERS), indent=2, ensure_ascii=False) + "\n")
