"""The run folder: its files, and the lock that keeps a second command out of it."""

import fcntl
import itertools
import json
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from counterplay.games.errors import InputError
from counterplay.games.model import Game
from counterplay.games.policy import Policy
from counterplay.games.policy_files import write_policy
from counterplay.games.storage import FORMAT_VERSION, check_version, write_text
from counterplay.protocol.invite import Invite

_OUR_FILES = (
    "run.json",
    "metrics.jsonl",
    "policy-*.npz",
    "joint-policy.npz",
    "report.html",
    "episodes",
    "checkpoints",
)

_LEFTOVERS = ("checkpoints/.checkpoint-*.partial", "episodes/.part-*.partial")
"""What a killed command may have left half written, where it could be large."""


def fresh_path(name: str) -> Path:
    """A new, empty folder under `runs`, named after the game and the time."""
    stem = f"{re.sub(r'[^A-Za-z0-9]+', '-', name).strip('-')[-40:]}-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in itertools.count(1):
        path = Path("runs", stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            path.mkdir(parents=True)
        except FileExistsError:
            continue
        return path
    raise AssertionError


def refuse_if_used(path: Path) -> None:
    for found in itertools.chain.from_iterable(map(path.glob, _OUR_FILES)):
        resume = f", or go on with: counterplay resume {path}" if found.name == "run.json" else ""
        raise InputError(f"{path} already holds {found.name}; choose another folder{resume}")


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {path}: {error.strerror}") from error


def write_policies(path: Path, game: Game, policies: Sequence[Policy | None], joint: Policy | None) -> None:
    for seat, policy in enumerate(policies):
        if policy is not None:
            write_policy(path / f"policy-{seat}.npz", game, policy, seat)
    if joint is not None:
        write_policy(path / "joint-policy.npz", game, joint, None)


def read_record(path: Path) -> dict[str, Any]:
    """The contents of a folder's `run.json`."""
    file = path / "run.json"
    try:
        record: dict[str, Any] = json.loads(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(f"{path} holds no run: it has no run.json") from error
    except ValueError as error:
        raise InputError(f"{file} is damaged: {error}") from error
    check_version(record.get("format_version") if isinstance(record, dict) else None, file)
    return record


def read_metrics(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (path / "metrics.jsonl").read_bytes().splitlines()]


class RunFolder:
    """Holds the folder's lock until it is closed. The system frees the lock if the process dies."""

    def __init__(self, path: Path) -> None:
        make_folder(path)
        self.path = path.resolve()
        self._lock = (path / ".lock").open("w")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock.close()
            raise InputError(f"another command is writing to {path}") from None
        self._invites: list[Path] = []
        for pattern in _LEFTOVERS:
            for leftover in self.path.glob(pattern):
                leftover.unlink()

    def write_record(self, record: Mapping[str, Any]) -> None:
        write_text(self.path / "run.json", json.dumps({"format_version": FORMAT_VERSION, **record}, indent=2) + "\n")

    def write_metrics(self, lines: Sequence[Mapping[str, Any]]) -> None:
        text = "".join(json.dumps({"format_version": FORMAT_VERSION, **line}) + "\n" for line in lines)
        write_text(self.path / "metrics.jsonl", text, durable=False)  # checkpoints hold the lines too

    def invite_path(self, seat: int) -> Path:
        return self.path / f"invite-{seat}.json"

    def write_invites(self, invites: Sequence[Invite]) -> None:
        self._invites = [self.invite_path(invite.seat) for invite in invites]
        for invite, path in zip(invites, self._invites, strict=True):
            invite.write(path)

    def close(self) -> None:
        for invite in self._invites:
            invite.unlink(missing_ok=True)
        self._lock.close()
