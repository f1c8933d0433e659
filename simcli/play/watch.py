"""Notices when the files of a scene change."""

import inspect
from pathlib import Path

from simcli.base.paths import paths_in
from simcli.model.scene import Scene


class FileWatcher:
    def __init__(self, scene: Scene) -> None:
        plugins = [*scene.controllers.values(), *scene.forces.values()]
        modules = (inspect.getmodule(plugin.cls) for plugin in plugins if plugin.source is not None)
        code = [Path(module.__file__) for module in modules if module and module.__file__]
        named = [scene.path, scene.spec, [plugin.options for plugin in plugins], scene.engine, code]
        self._files = [path for path in dict.fromkeys(paths_in(named)) if path.is_file()]
        self._known = self._seen = self._stamps()

    def has_changed(self) -> bool:
        """True once for each change, when two looks agree, so that a file is not read while it is being saved."""
        before, self._seen = self._seen, self._stamps()
        if self._seen != before or self._seen == self._known:
            return False
        self._known = self._seen
        return True

    def _stamps(self) -> list[tuple[int, int] | None]:
        return list(map(_stamp, self._files))


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
