"""The one model that every game becomes."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from counterplay.games.endless import sum_spread
from counterplay.games.errors import InputError, unknown
from counterplay.games.reachable import Pairs, ReturnBounds, reachable_pairs, return_bounds
from counterplay.games.table import Table
from counterplay.games.types import Bools, Floats

MAX_HORIZON = 100_000
MAX_SIZE = 200_000_000
"""The default limit on a game's outcomes, on its reachable (step, state) pairs, and on a policy's entries."""


@dataclass(frozen=True, eq=False, repr=False)
class Game:
    """A finite Markov game. `counterplay.load` makes one; `dataclasses.replace` varies its settings."""

    table: Table
    action_counts: tuple[int, ...]
    initial: Floats
    """[S]: the start distribution."""
    horizon: int | None
    """The most steps in an episode. None means no limit, and needs a discount below 1."""
    discount: float = 1.0
    name: str = "game"
    state_names: Sequence[str] | None = None
    action_names: Sequence[Sequence[str]] | None = None
    player_names: Sequence[str] | None = None
    renderer: Callable[[int], str] | None = None
    """Draws a state, given by its index, as text."""
    known_steps: int | None = None
    """How far the table reaches, if the rules vary by step or were enumerated only up to the horizon."""
    observation_count: int | None = None
    """Set when the states are the public histories of a partially observable game."""
    facts: dict[str, float] = field(default_factory=dict)
    """Figures that describe the game, such as how revealing its observations are."""
    max_size: int = MAX_SIZE
    path: Path | None = None
    """The file that it was read from, which `export` will not write over."""

    def __post_init__(self) -> None:
        if not 0 <= self.discount <= 1:
            raise InputError(f"the discount is {self.discount}; it must lie between 0 and 1")
        if self.horizon is None and self.discount == 1:
            raise InputError("the game needs a horizon, or a discount below 1")
        if self.horizon is not None and not 1 <= self.horizon <= MAX_HORIZON:
            raise InputError(f"the horizon is {self.horizon:,}; it must lie between 1 and {MAX_HORIZON:,}")
        if self.known_steps is not None and (self.horizon or math.inf) > self.known_steps:
            raise InputError(f"the rules cover {self.known_steps} steps, so the horizon cannot be longer")

    def __repr__(self) -> str:
        actions = " × ".join(map(str, self.action_counts))
        return f"<Game {self.name}: {self.state_count:,} states, {actions} actions, horizon {self.horizon}>"

    @property
    def players(self) -> int:
        return len(self.action_counts)

    @property
    def state_count(self) -> int:
        return len(self.initial)

    @property
    def by_step(self) -> bool:
        return self.table.step_stride > 0

    @cached_property
    def legal(self) -> tuple[Bools, ...]:
        """For each player, [S, Aᵢ]."""
        return tuple(self.table.rank[:, player, :count] >= 0 for player, count in enumerate(self.action_counts))

    @cached_property
    def pairs(self) -> Pairs:
        return reachable_pairs(self.table, self.initial, self.horizon, self.max_size)

    @cached_property
    def return_bounds(self) -> ReturnBounds:
        """Only for a game with a horizon."""
        return return_bounds(self.table, self.pairs, self.discount, self.rewards_cancel)

    @property
    def paid_rewards(self) -> Floats:
        """Every vector of rewards that a step can pay: [·, m]."""
        return self.table.outcome_reward if len(self.table.outcome_reward) else self.table.reward

    @cached_property
    def constant_sum(self) -> float | None:
        """What the players' returns always add up to, or None if that varies."""
        if self.rewards_cancel:
            return 0.0
        rewards = self.paid_rewards
        sums = rewards @ np.ones(self.players)
        if self.horizon is None:
            low, high = sum_spread(self.table, sums, self.pairs.state, self.initial, self.discount)
        else:
            low, high = (bound[-1, 0] for bound in self.return_bounds)
        steps = min(self.horizon or math.inf, 1 / (1 - self.discount) if self.discount < 1 else math.inf)
        # Rewards that cancel exactly bring no rounding error, however large they are.
        rounding = 1e-14 * np.abs(rewards[sums != 0]).max() * steps
        return None if high - low > rounding else float(low + high) / 2

    @cached_property
    def rewards_cancel(self) -> bool:
        """Whether the rewards of every step add up to exactly 0."""
        return not (self.paid_rewards @ np.ones(self.players)).any()

    @cached_property
    def rounding(self) -> float:
        """A return below this is rounding error. It goes by a typical reward, so a huge one hides nothing."""
        paid = (own[own != 0] for own in self.table.reward.T)
        samples = [np.abs(own[:: len(own) // 1000 + 1]) for own in paid if len(own)]
        return 1e-14 * min((float(np.median(sample)) for sample in samples), default=0.0)

    @property
    def zero_sum(self) -> bool:
        """Whether two players' returns add up to a constant."""
        return self.players == 2 and self.constant_sum is not None

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the rules, the start, the horizon and the discount. Names do not count."""
        digest = hashlib.sha256(repr((self.action_counts, self.horizon, float(self.discount))).encode())
        for part in (*self.table, self.initial):
            digest.update(np.ascontiguousarray(part).data)
        return digest.hexdigest()[:16]

    def mean_at_start(self, values: Floats) -> float:
        """The mean over the start distribution of `values`, which has a row for each reachable pair."""
        rows = self.pairs.rows(0)
        return float(self.initial[self.pairs.state[rows]] @ values[rows])

    def opposed_to(self, player: int) -> "Game":
        """This two-player game with the other player's rewards changed to the negative of `player`'s."""
        if self.rewards_cancel:
            return self
        signs = np.where(np.arange(2) == player, 1.0, -1.0)
        reward, by_outcome = (part[:, [player]] * signs for part in (self.table.reward, self.table.outcome_reward))
        reward.flags.writeable = by_outcome.flags.writeable = False
        return replace(self, table=self.table._replace(reward=reward, outcome_reward=by_outcome))

    def check_joint_size(self) -> None:
        self._check_entries("a joint policy", math.prod(self.action_counts))

    def check_policy_size(self) -> None:
        self._check_entries("a policy", max(self.action_counts))

    def _check_entries(self, what: str, per_pair: int) -> None:
        if (size := self.pairs.size * per_pair) > self.max_size:
            raise InputError(
                f"{what} of this game has {size:,} entries, and the limit is {self.max_size:,}; "
                "shorten the horizon, or raise the limit with --max-size"
            )

    def effective_horizon(self) -> int:
        """The horizon that leaves out about 1% of the discounted weight, for a discount below 1."""
        return math.ceil(math.log(0.01) / math.log(self.discount)) if self.discount else 1

    def state_name(self, state: int) -> str:
        return str(state if self.state_names is None else self.state_names[state])

    def action_name(self, player: int, action: int) -> str:
        return str(action if self.action_names is None else self.action_names[player][action])

    def player_name(self, player: int) -> str:
        return f"player {player}" if self.player_names is None else str(self.player_names[player])

    def player_number(self, given: int | str) -> int:
        """The player with this number or name."""
        names = [self.player_name(player).lower() for player in range(self.players)]
        text = str(given).strip()
        if not text.removeprefix("-").isdecimal():
            if text.lower() not in names:
                raise unknown("player", text, names)
            return names.index(text.lower())
        if (number := int(text)) not in range(self.players):
            raise InputError(f"there is no player {number}: the players of {self.name} are 0 to {self.players - 1}")
        return number

    def named_actions(self, player: int) -> tuple[str, ...]:
        return tuple(self.action_name(player, action) for action in range(self.action_counts[player]))

    def render(self, state: int) -> str:
        return self.renderer(state) if self.renderer else self.state_name(state)

    def describe_cell(self, cell: int) -> str:
        """A cell of the table by name, for an error message."""
        step, cell = divmod(cell, self.table.step_stride) if self.by_step else (None, cell)
        state = int(np.searchsorted(self.table.cell_start, cell, side="right")) - 1
        ranks = np.unravel_index(cell - self.table.cell_start[state], self.table.legal_count[state])
        actions = [np.flatnonzero(self.legal[player][state])[rank] for player, rank in enumerate(ranks)]
        names = ", ".join(self.action_name(player, action) for player, action in enumerate(actions))
        return f"{'' if step is None else f'step {step}, '}state {self.state_name(state)}, actions ({names})"
