"""Runs scenes against their goldens and expectations. `check` is the way in."""
