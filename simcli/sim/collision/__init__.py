"""What stands in the way: one broad phase over the solids, for balls, walkers and vehicles; and trigger volumes."""
