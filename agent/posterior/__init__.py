"""Posterior sampling, and the classes of models that it draws from."""
