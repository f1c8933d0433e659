"""Ready engines, by the `type` that a scene gives. Each is built as `cls(dt, size, **options)` in its own process."""

BUILT_IN = {
    "gymnasium": "simcli.engines.adapters.gymnasium:Gymnasium",
    "mujoco": "simcli.engines.adapters.mujoco:MuJoCo",
    "pygame": "simcli.engines.adapters.pygame:Pygame",
}
