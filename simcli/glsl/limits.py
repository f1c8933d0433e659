"""Sizes past which a shader is refused, so that none can hang the compiler or the run."""

from simcli.base.limits import Limit

CHARACTERS = Limit("characters in a shader and its includes", 2_000_000, "Include less.")
LINES = Limit("lines in a shader and its includes", 100_000, "Include less.")
INCLUDES = Limit("includes", 2_000, "Include less.")
TOKENS = Limit("tokens, counting each expansion of a macro", 300_000, "Turn large macros into functions.")
NESTING = Limit("levels of nesting", 100, "Flatten the code.")
SCALARS = Limit("numbers in a shader's variables", 65_536, "Use smaller arrays, or a texture.")
OPERATIONS = Limit("operations in a shader", 200_000, "Simplify it, or use `--backend gl`.")
ITERATIONS = Limit("loop iterations for one pixel or vertex", 100_000, "Check the loop's condition.")
CALLED_OPERATIONS = Limit("operations with every call written out", 5_000_000, "Make fewer calls.")
INDEXED_SCALARS = Limit("numbers in variable arrays with variable subscripts", 16_000, "Use smaller arrays.")
