"""Holds one recording against another under a policy, and finds where and why they differ."""
