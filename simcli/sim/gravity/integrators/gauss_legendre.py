"""The coefficients of eight-stage Gauss–Legendre collocation, worked out in decimal arithmetic and rounded once."""

import decimal
import functools
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from simcli.base.arrays import F64

STAGES = 8
_ENDS = (Decimal(-1), Decimal(1))
_ROUGH_ROOTS = ("-0.96", "-0.8", "-0.53", "-0.18", "0.18", "0.53", "0.8", "0.96")


class Tableau(NamedTuple):
    """For a step of length 1. Row j of each matrix weighs the acceleration at stage j."""

    nodes: F64
    stage_velocity: F64
    stage_position: F64
    whole_step: F64
    """Four columns: the change of position, that of velocity, and the two highest Legendre coefficients."""
    ends: F64
    """Two columns: the polynomial through the stages at the start of the step, and at its end."""


@functools.cache
def tableau() -> Tableau:
    with decimal.localcontext(decimal.Context(prec=40)):
        roots = [_polish(Decimal(guess)) for guess in _ROUGH_ROOTS]
        nodes = [(root + 1) / 2 for root in roots]
        legendre = [_legendre(root) for root in roots]
        weights = [1 / _total((2 * k + 1) * p[k] * p[k] for k in range(STAGES)) for p in legendre]
        # Expand the polynomial that is 1 at stage j in Legendre polynomials, and integrate each up to stage i.
        once = [
            [
                weight * (node + _total(p[k] * (q[k + 1] - q[k - 1]) for k in range(1, STAGES)) / 2)
                for node, q in zip(nodes, legendre, strict=True)
            ]
            for weight, p in zip(weights, legendre, strict=True)
        ]
        twice = [[_total(row[k] * once[k][i] for k in range(STAGES)) for i in range(STAGES)] for row in once]
        whole = [
            [weight * (1 - node), weight, *(weight * (2 * k + 1) * p[k] for k in (STAGES - 2, STAGES - 1))]
            for weight, node, p in zip(weights, nodes, legendre, strict=True)
        ]
        ends = [
            [weight * _total((2 * k + 1) * p[k] * q[k] for k in range(STAGES)) for q in map(_legendre, _ENDS)]
            for weight, p in zip(weights, legendre, strict=True)
        ]
        return Tableau(*(np.array(table, np.float64) for table in (nodes, once, twice, whole, ends)))


def _legendre(x: Decimal) -> list[Decimal]:
    values = [Decimal(1), x]
    for k in range(1, STAGES):
        values.append(((2 * k + 1) * x * values[k] - k * values[k - 1]) / (k + 1))
    return values


def _polish(root: Decimal) -> Decimal:
    for _ in range(6):
        *_, lower, value = _legendre(root)
        root -= value * (root * root - 1) / (STAGES * (root * value - lower))
    return root


def _total(terms: Iterable[Decimal]) -> Decimal:
    return functools.reduce(Decimal.__add__, terms)
