"""The constants of V-learning, and their two presets."""

from dataclasses import dataclass, replace

from counterplay.games.errors import InputError
from counterplay.protocol.messages import Seating


@dataclass(frozen=True)
class Constants:
    """A is the number of legal actions, and t the visits to a pair. Bonuses are shares of the range of returns."""

    bonus: float
    """β = bonus · √(σ² A/t) + early_bonus · A/t. σ² is the variance of the batch's targets, or H in the paper."""
    early_bonus: float
    exploration: float
    """Uniform play is mixed in with weight exploration · √(A/t)."""
    rate: float
    """Multiplies the bandit's learning rate."""
    prediction: float
    """See `Tsallis`, as for `damping`."""
    damping: float
    value_power: float
    """A running mean with power p counts the t-th visit about t^(p - 1) times."""
    bandit_power: float
    average_power: float
    drift: float
    """The value's and the average's powers grow by this share for each step ahead, since far targets move more."""
    trim: float
    """The output drops trim/√t of its likeliest action's probability from every action: what is that rare is noise."""
    batch: float
    """After n episodes of a game with S states, a batch holds at most batch · √(S n), and at least one."""

    @classmethod
    def tuned(cls, seating: Seating) -> "Constants":
        return cls(
            bonus=0.3,
            early_bonus=0.48,
            exploration=0.5,
            rate=0.45,
            prediction=1.3,
            damping=0.006,
            value_power=2.6,
            # In a general-sum game the answer is the server's average of joint play, whose power is 2.
            bandit_power=1.3 if seating.zero_sum or seating.players == 1 else 2.0,
            average_power=1.3,
            drift=0.1,
            trim=0.5,
            batch=0.62,
        )

    @classmethod
    def paper(cls, seating: Seating) -> "Constants":
        """The paper leaves the bonus's constant and log factor open. Their product is taken as 1."""
        power = seating.horizon + 1.0
        return cls(
            bonus=1.0,
            early_bonus=0.0,
            exploration=0.0,
            rate=1.0,
            prediction=0.0,
            damping=0.0,
            value_power=power,
            bandit_power=power,
            average_power=power,
            drift=0.0,
            trim=0.0,
            batch=0.0,
        )

    def replaced(self, **options: float | None) -> "Constants":
        """With every option that is not None."""
        given = {name: float(value) for name, value in options.items() if value is not None}
        for name, value in given.items():
            least = 1 if name.endswith("_power") else 1e-6 if name == "rate" else 0
            if not least <= value <= 1e6:
                raise InputError(f"{name} is {value:g}; it must lie between {least:g} and 1e+06")
        return replace(self, **given)
