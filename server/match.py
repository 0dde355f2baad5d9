"""The match loop: lock-step batches between whoever holds the seats. It knows nothing of gRPC or Ray."""

import copy
import json
import time
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from counterplay.games.errors import RunError
from counterplay.games.model import Game
from counterplay.games.types import Arrays, Ints
from counterplay.protocol.messages import MAX_BATCH, Tick
from counterplay.server.batch import Dealer, Played
from counterplay.server.joint_play import JointPlay
from counterplay.server.links import Ending, Link
from counterplay.server.recorder import Recorder, Rows
from counterplay.server.seats import Seats
from counterplay.server.sight import Sight, list_legal
from counterplay.server.tally import Sitting, Tally

# These keep a batch, which every player holds in memory until it ends, to a few hundred megabytes.
MAX_BATCH_STEPS = 2**22
MAX_BATCH_MASK_ENTRIES = 2**27
MAX_TEXT_BATCH = 1024
MAX_RECORDED_ROWS = 2**20


class Terms(NamedTuple):
    """The settings of a match."""

    seed: int
    episodes: int
    """The match ends after exactly this many."""
    sample_size: int | None = None
    """How many episodes to keep, at most. None keeps all."""
    move_deadline: float | None = None
    """The seconds that a guest has for each move."""
    counts_joint_play: bool = False


class Stretch(NamedTuple):
    """Where the match stands at a pause, and the episodes kept since the last one."""

    tally: Tally
    rows: Rows | None
    waited: float
    """The seconds spent waiting for someone to take an empty seat."""


class ResidentLost(RunError):
    """The line to one of the run's own agents broke, so the batch in flight cannot be finished."""


class _Voided(Exception):
    def __init__(self, gone: list[Link]) -> None:
        self.gone = gone


class Match:
    def __init__(self, game: Game, terms: Terms) -> None:
        assert game.horizon is not None
        self.game = game
        self.terms = terms
        self.seats = Seats(game.players)
        self._sight = Sight(game)
        by_memory = min(MAX_BATCH_STEPS, MAX_BATCH_MASK_ENTRIES // sum(game.action_counts)) // game.horizon
        self._largest_batch = max(1, min(MAX_BATCH, by_memory))
        self.restore(None)

    def play(self, until: int, seconds: float) -> Stretch:
        """Play whole batches until `until` episodes are done or `seconds` have passed, then pause the residents.

        Neither limit moves the edge of a batch, so where the pauses fall changes no result.
        """
        stop_at, waited = time.monotonic() + seconds, 0.0
        while self.tally.episodes < until and self._recorder.row_count < MAX_RECORDED_ROWS:
            asked_at = time.monotonic()
            holders = self.seats.holders(patience=stop_at - asked_at)
            waited += time.monotonic() - asked_at
            if holders:
                self._play_batch(holders)
            if time.monotonic() >= stop_at:
                break
        for link in self.seats.everyone():
            if link.resident or link.unsent:
                link.tell(Tick(pause=link.resident))
        return Stretch(copy.deepcopy(self.tally), self._recorder.drain(), waited)

    def snapshot(self) -> Arrays:
        state = {"rng": self._dealer.rng.bit_generator.state, "tally": asdict(self.tally)}
        return {
            "state": np.array(json.dumps(state)),
            **(self.joint_play.snapshot() if self.joint_play else {}),
        }

    def restore(self, arrays: Arrays | None) -> None:
        """Go back to a snapshot, or to the start."""
        game, terms = self.game, self.terms
        self.tally = Tally()
        self.joint_play = JointPlay(game) if terms.counts_joint_play else None
        self._dealer = Dealer(game, np.random.default_rng(terms.seed))
        self._recorder = Recorder(terms.sample_size)
        if arrays is None:
            return
        state = json.loads(str(arrays["state"]))
        self._dealer.rng.bit_generator.state = state["rng"]
        self.tally = Tally.from_fields(state["tally"])
        if self.joint_play:
            self.joint_play.restore(arrays)

    def _play_batch(self, holders: list[Link]) -> None:
        links = list(dict.fromkeys(holders))
        sittings = [self.tally.sitting(seat, link) for seat, link in enumerate(holders)]
        size = min(self.terms.episodes - self.tally.episodes, *map(self._batch_limit, links))
        episodes, states = self._dealer.start(size)
        batch: list[Played] = []
        try:
            while len(states):
                moves, cells = self._collect_moves(len(batch), states, holders, links)
                played, episodes, states = self._dealer.advance(len(batch), episodes, states, moves, cells)
                batch.append(played)
                for link in links:
                    link.unsent = self._sight.result(played, link.seats, link.request)
        except _Voided as voided:
            for link in links:
                if link not in voided.gone:
                    link.tell(Tick(voided=True))
                elif link.ending is not Ending.DONE:  # a guest whom the run itself sent home is not to blame
                    sittings[link.seats[0]].voided += size
            return
        self._count(batch, sittings)
        for link in links:
            if link.episodes_left is not None:
                link.episodes_left -= size
            if link.episodes_left == 0:
                link.tell(Tick())
                self.seats.dismiss(link, Ending.DONE)

    def _batch_limit(self, link: Link) -> int:
        return min(
            self._largest_batch,
            link.request.pace.batch(self.tally.episodes),
            link.episodes_left or MAX_BATCH,
            MAX_TEXT_BATCH if link.request.sees_text else MAX_BATCH,
        )

    def _collect_moves(self, step: int, states: Ints, holders: list[Link], links: list[Link]) -> tuple[Ints, Ints]:
        """Show everyone the step, and wait for all their answers. Return the moves [m, n] and their cells."""
        for link in links:
            link.tell(Tick(view=self._sight.view(step, states, link.seats, link.request)))
        shown_at = time.monotonic()
        moves = np.empty((self.game.players, len(states)), np.int32)
        cells = np.zeros(len(states), np.int64)
        gone = []
        for link in links:
            actions, ending, reason = self._receive(link, shown_at)
            for row, seat in enumerate(link.seats):
                if actions is not None and holders[seat] is link:
                    moves[seat] = actions[row]
                    if (place := self._dealer.locate(seat, states, moves[seat], cells)) is not None:
                        reason = self._explain_illegal(seat, place, states[place], moves[seat, place])
                        actions, ending = None, Ending.ILLEGAL
            if actions is None:
                self.seats.dismiss(link, ending, reason)
                if link.resident:
                    kind = RunError if ending is Ending.ILLEGAL else ResidentLost
                    raise kind(f"{link.request.name} in seat {link.seats[0]}: {reason}")
                gone.append(link)
        if gone:
            raise _Voided(gone)
        return moves, cells

    def _receive(self, link: Link, shown_at: float) -> tuple[Ints | None, Ending, str]:
        """The link's answer and, in case there is none, why."""
        deadline = None if link.resident else self.terms.move_deadline
        try:
            timeout = None if deadline is None else max(0.0, shown_at + deadline - time.monotonic())
            return link.receive(timeout), Ending.STOPPED, "the connection was lost"
        except TimeoutError:
            return None, Ending.LATE, f"no move came within the deadline of {deadline:g} seconds"

    def _explain_illegal(self, seat: int, place: int, state: int, action: int) -> str:
        legal = list_legal(self.game.legal[seat][state], self.game.named_actions(seat))
        return f"actions[{place}] is {action}, which is illegal in state {self.game.state_name(state)}; {legal}"

    def _count(self, batch: list[Played], sittings: list[Sitting]) -> None:
        self._recorder.record(self.tally.episodes, batch)
        if self.joint_play:
            self.joint_play.record(batch)
        returns = np.sum([self.game.discount**played.step * played.rewards.sum(axis=1) for played in batch], axis=0)
        steps = sum(len(played.states) for played in batch)
        self.tally.count(sittings, len(batch[0].states), steps, returns.tolist())
