"""Second order and reversible, at one force sum a step: the kick-drift-kick form, or velocity Verlet.

L. Verlet, Physical Review 159, 98 (1967).
"""

from simcli.sim.gravity.integrators.splitting import Splitting

LEAPFROG = Splitting(order=2, kicks=(0.5, 0.5), drifts=(1.0,))
