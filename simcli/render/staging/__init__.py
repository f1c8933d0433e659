"""From a snapshot to a draw list. Every feature becomes plain meshes here, so that it is written once, not thrice."""

from simcli.render.staging.stage import Stage, checked_size

__all__ = ["Stage", "checked_size"]
