"""`simcli warm`"""

import click

from simcli.base.errors import SetupError


@click.command("warm")
def command() -> None:
    """Compile the usual kernels now, so that later runs start quickly."""
    from simcli.base import cache
    from simcli.compiler import build_all
    from simcli.render.software.compiled import common_routines
    from simcli.sim.gravity.engines import all_routines

    variants = [*common_routines(), *all_routines()]
    build_all(variants)
    if not all(routine.is_cached(key) for routine, key in variants):
        remedy = "Set SIMCLI_CACHE_DIR to a writable folder."
        raise SetupError("the compiled kernels could not be saved", file=cache.cache_root(), remedy=remedy)
    click.echo(f"compiled kernels are in {cache.cache_root()}")
