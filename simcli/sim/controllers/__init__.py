"""The built-in controllers, by the `type` that a scene gives."""

from simcli.sim.controllers.arrows import Arrows
from simcli.sim.controllers.chase import Chase
from simcli.sim.controllers.drive import Drive
from simcli.sim.controllers.fly import Fly
from simcli.sim.controllers.follow_shot import FollowShot
from simcli.sim.controllers.gaze import Gaze
from simcli.sim.controllers.pan_zoom import PanZoom
from simcli.sim.controllers.replay import Replay
from simcli.sim.controllers.sweep import Sweep
from simcli.sim.controllers.turntable import Turntable
from simcli.sim.controllers.walk import Walk
from simcli.sim.plugins import Controller

BUILT_IN: dict[str, type[Controller]] = {
    "fly": Fly,
    "arrows": Arrows,
    "gaze": Gaze,
    "walk": Walk,
    "drive": Drive,
    "chase": Chase,
    "turntable": Turntable,
    "sweep": Sweep,
    "follow-shot": FollowShot,
    "pan-zoom": PanZoom,
    "replay": Replay,
}
