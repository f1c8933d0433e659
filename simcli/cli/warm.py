"""`simcli warm`"""

import click

from simcli.base.errors import SetupError


@click.command("warm")
def command() -> None:
    """Compile the numba kernels now, so that later runs start quickly."""
    from simcli.base import cache

    if problem := cache.numba_problem():
        raise SetupError(f"numba cannot be imported ({problem})", remedy="Reinstall it; numpy needs no warming.")
    from simcli.render.software import compiled as rendering
    from simcli.sim.gravity import compiled as gravity

    rendering.warm()
    gravity.warm()
    if not (cache.is_warm("render", "draw_bands") and cache.is_warm("gravity")):
        remedy = "Set SIMCLI_CACHE_DIR to a writable folder."
        raise SetupError("the compiled kernels could not be saved", file=cache.cache_root(), remedy=remedy)
    click.echo(f"compiled kernels are in {cache.cache_root()}")
