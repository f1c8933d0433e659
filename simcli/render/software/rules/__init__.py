"""The arithmetic of both software back ends, stated once.

These functions are written for numpy arrays with one element, or lane, per triangle or sample. The compiled back end
calls the same functions with stand-ins that record each operation as a SIMD instruction (`simcli.compiler`), so both
round alike. That asks for one habit: decide at run time with `lanes.branch` or `np.where`, never with `if`.
"""
