"""Fourth order: three leapfrog steps, the middle one backwards, whose third-order errors cancel.

H. Yoshida, "Construction of higher order symplectic integrators", Physics Letters A 150, 262 (1990).
"""

from simcli.sim.gravity.integrators.splitting import Splitting

_OUTER = 1.3512071919596575  # 1 / (2 − ∛2)
_INNER = 1.0 - 2.0 * _OUTER
_BETWEEN = 0.5 * (_OUTER + _INNER)

YOSHIDA4 = Splitting(order=4, kicks=(0.5 * _OUTER, _BETWEEN, _BETWEEN, 0.5 * _OUTER), drifts=(_OUTER, _INNER, _OUTER))
