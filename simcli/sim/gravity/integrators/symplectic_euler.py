"""First order: v += a dt, then x += v dt. Also called semi-implicit Euler; most games step this way."""

from simcli.sim.gravity.integrators.splitting import Splitting

SYMPLECTIC_EULER = Splitting(order=1, kicks=(1.0, 0.0), drifts=(1.0,))
