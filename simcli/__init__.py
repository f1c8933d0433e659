"""A headless simulator and golden-image test harness.

The names in `__all__` are the public API, and each is imported on first use. Every submodule but `maths` is private.
pytest loads this package as a plugin, and has no assertions to rewrite in it: PYTEST_DONT_REWRITE.
"""

import importlib
from typing import TYPE_CHECKING

from simcli.base.version import __version__ as __version__

if TYPE_CHECKING:
    from simcli import maths as maths
    from simcli.api import Renderer as Renderer
    from simcli.api import check_scene as check_scene
    from simcli.api import draw as draw
    from simcli.api import read_script as read_script
    from simcli.api import trajectory as trajectory
    from simcli.base.errors import InputError as InputError
    from simcli.base.errors import SetupError as SetupError
    from simcli.base.errors import SimcliError as SimcliError
    from simcli.base.errors import SimcliWarning as SimcliWarning
    from simcli.base.errors import SimulationError as SimulationError
    from simcli.harness.commands.compare import compare_paths as compare_paths
    from simcli.harness.judge.comparison import Comparison as Comparison
    from simcli.harness.judge.images import ImageDifference as ImageDifference
    from simcli.harness.judge.images import ImageRule as ImageRule
    from simcli.harness.judge.images import compare_images as compare_images
    from simcli.harness.judge.images import diff_image as diff_image
    from simcli.harness.judge.tables import TableDifference as TableDifference
    from simcli.harness.judge.tables import TableRule as TableRule
    from simcli.harness.judge.tables import compare_tables as compare_tables
    from simcli.harness.pytest_plugin.fixture import GoldenFixture as GoldenFixture
    from simcli.harness.pytest_plugin.loop import GoldenRun as GoldenRun
    from simcli.harness.record.verdict import Verdict as Verdict
    from simcli.model.drawlist import Frame as Frame
    from simcli.model.options import REQUIRED as REQUIRED
    from simcli.model.options import option as option
    from simcli.model.scene import Scene as Scene
    from simcli.model.state import Entity as Entity
    from simcli.model.state import State as State
    from simcli.pipeline.loading import build_scene as build_scene
    from simcli.pipeline.loading import load_scene as load_scene
    from simcli.sim.input import Input as Input
    from simcli.sim.plugins import Actor as Actor
    from simcli.sim.plugins import Controller as Controller
    from simcli.sim.plugins import Force as Force
    from simcli.sim.plugins import Masses as Masses
    from simcli.sim.readout import entity_fields as entity_fields
    from simcli.sim.simulation import Simulation as Simulation
    from simcli.sim.world import World as World
else:  # hidden from type checkers, which would otherwise accept any name
    # A name may not be that of a subpackage, such as `render`: importing the subpackage would overwrite it.
    _NAMES_BY_MODULE = {
        "api": "Renderer check_scene draw read_script trajectory",
        "base.errors": "InputError SetupError SimcliError SimcliWarning SimulationError",
        "harness.commands.compare": "compare_paths",
        "harness.pytest_plugin.fixture": "GoldenFixture",
        "harness.pytest_plugin.loop": "GoldenRun",
        "harness.judge.comparison": "Comparison",
        "harness.judge.images": "ImageDifference ImageRule compare_images diff_image",
        "harness.judge.tables": "TableDifference TableRule compare_tables",
        "harness.record.verdict": "Verdict",
        "model.drawlist": "Frame",
        "model.options": "REQUIRED option",
        "model.scene": "Scene",
        "model.state": "Entity State",
        "pipeline.loading": "build_scene load_scene",
        "sim.input": "Input",
        "sim.plugins": "Actor Controller Force Masses",
        "sim.readout": "entity_fields",
        "sim.simulation": "Simulation",
        "sim.world": "World",
    }
    _HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}
    __all__ = sorted([*_HOMES, "maths"])

    def __getattr__(name):
        if name == "maths":
            return importlib.import_module("simcli.maths")
        if name not in _HOMES:
            raise AttributeError(f"module 'simcli' has no attribute {name!r}")
        globals()[name] = value = getattr(importlib.import_module(f"simcli.{_HOMES[name]}"), name)
        return value

    def __dir__():
        return [*__all__, "__version__"]
