"""Compares learners over seeds: the matches, their cache, the tables and the figure."""
