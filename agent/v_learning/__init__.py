"""V-learning and its relatives. These names are what a user's own variant builds on."""

from counterplay.agent.v_learning.bandits import Bandit
from counterplay.agent.v_learning.learner import VLearning
from counterplay.agent.v_learning.visits import Visits

__all__ = ["Bandit", "VLearning", "Visits"]
