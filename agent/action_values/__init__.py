"""Learners that keep a value for each action: the optimistic, centralized ones, and the two Q-learning baselines."""
