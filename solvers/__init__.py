"""Exact answers: matrix games, Nash value iteration, best responses and gaps."""
