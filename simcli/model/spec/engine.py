"""The table that puts the user's own program under test."""

from dataclasses import dataclass
from typing import Any

from simcli.model.options import option


@dataclass(frozen=True, kw_only=True)
class EngineSpec:
    """Your own program, which then takes the script and gives the state and the pictures."""

    type: Any = option(None, 'A Python class, as "game.py:Game", or "pygame", "mujoco" or "gymnasium".')
    command: tuple[str, ...] | None = option(None, "A program and its arguments, started in the scene's folder.")
    options: dict[str, Any] = option({}, "Keyword arguments for the class. A program gets them in its first request.")
    timeout: float = option(10.0, "The seconds that one tick may take. Starting may take three times that.", above=0)
    log: bool = option(False, "Whether to show what the engine prints. An error always shows the end of it.")

    def problem(self) -> str | None:
        if (self.type is None) == (not self.command):
            return "an engine needs either `type` or `command`"
        return None if isinstance(self.type, str | type | None) else '`type` names a class, as "game.py:Game"'
