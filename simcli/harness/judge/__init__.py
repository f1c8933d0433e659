"""Compares two recordings under a policy, and finds where and why they differ."""
