"""The settings of a run, checked."""

import secrets
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from counterplay.games.errors import InputError, unknown
from counterplay.games.specs import parse_count

Count = Annotated[int, BeforeValidator(parse_count)]

DEFAULT_EPISODES = 1_000_000
DEFAULT_EPISODES_WITH_UNTIL = 100_000_000


class RunSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    episodes: Count = Field(default=DEFAULT_EPISODES, ge=1)
    until: float | None = Field(default=None, ge=0)
    """Stop at the first evaluation whose gap is at most this."""
    seed: Count = Field(default_factory=lambda: secrets.randbits(53), ge=0)
    """Unless given it is drawn afresh, so that an outside player cannot predict the run."""
    keep_episodes: Literal["all"] | Annotated[Count, Field(ge=1)] = 10_000
    """The most episodes to store."""
    in_process: bool = False
    address: str | None = None
    """The Ray cluster to run on."""
    nodes: int = Field(default=1, ge=1)
    """Wait until the cluster has this many."""
    place: dict[str, str] = {}
    """For a role, the `label=value` that its node must have."""
    invites: bool = True
    """Whether outside clients may join."""
    report: bool = True
    """Whether to write `report.html`."""
    listen: str | None = None
    """`HOST[:PORT]` for the game server."""
    public_host: str | None = None
    tls_certificate: Path | None = None
    tls_key: Path | None = None
    move_deadline: float | None = Field(default=None, gt=0, le=1e6)
    forfeit: bool = False
    """Score voided episodes as the leaver's worst return."""
    checkpoint_seconds: float = Field(default=20.0, gt=0)

    @classmethod
    def checked(cls, **given: Any) -> "RunSettings":
        """Settings from those of `given` that are not None."""
        given = {name: value for name, value in given.items() if value is not None}
        for name in sorted(given.keys() - cls.model_fields.keys()):
            raise unknown("option", name, cls.model_fields)
        if "until" in given:
            given.setdefault("episodes", DEFAULT_EPISODES_WITH_UNTIL)
        try:
            return cls(**given)
        except ValidationError as error:
            problem = error.errors()[-1]
            place = f"{problem['loc'][0]} {problem['input']!r}: " if problem["loc"] else ""
            raise InputError(place + problem["msg"].removeprefix("Value error, ")) from None

    @model_validator(mode="after")
    def _agree(self) -> "RunSettings":
        if self.in_process and (self.address or self.place or self.nodes > 1):
            raise ValueError("--in-process uses no cluster, so it cannot go with --address, --nodes or --place")
        if self.nodes > 1 and not self.address:
            raise ValueError("--nodes needs a cluster: add --address")
        if (self.tls_certificate is None) != (self.tls_key is None):
            raise ValueError("give --tls-certificate and --tls-key together")
        return self
