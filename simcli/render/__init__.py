"""From a state to a draw list, and from a draw list to pixels."""
