"""Draws on a Dask cluster. The client simulates and writes; workers get only what pictures depend on."""

from simcli.pipeline.cluster.renderer import connect

__all__ = ["connect"]
