"""Posterior sampling for zero-sum Markov games. These names are what a user's own model class builds on."""

from counterplay.agent.posterior.experience import UNSEEN, Experience
from counterplay.agent.posterior.models import Model, ModelClass
from counterplay.agent.posterior.parametric import Parametric

__all__ = ["UNSEEN", "Experience", "Model", "ModelClass", "Parametric"]
