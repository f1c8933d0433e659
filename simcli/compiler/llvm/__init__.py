"""The compiled executor: `assembly` writes a program in LLVM's language, and `machine` makes and loads object code."""
