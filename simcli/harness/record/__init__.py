"""Recordings of runs: their formats on disk, the folder of goldens, and the folder of results."""
