"""The agent interface, the built-in players, and the client that seats one at a server."""

from counterplay.agent.interface import Agent, Step
from counterplay.games.policy import Policy
from counterplay.protocol.messages import Pace, Seating, View

__all__ = ["Agent", "Pace", "Policy", "Seating", "Step", "View"]
