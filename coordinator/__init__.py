"""Runs a match: places the actors, evaluates, checkpoints and reports."""
