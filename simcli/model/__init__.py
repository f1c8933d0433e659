"""The structures that pass between layers. Data only."""
