"""An invite: all that a client needs to take one seat."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from counterplay.games.errors import InputError
from counterplay.games.storage import FORMAT_VERSION, check_version, write_text

_TYPES: dict[str, Any] = {"address": str, "seat": int, "token": str} | dict.fromkeys(
    ("certificate", "fingerprint", "server_name"), str | None
)


@dataclass(frozen=True)
class Invite:
    address: str
    seat: int
    token: str = field(repr=False)
    certificate: str | None = field(default=None, repr=False)
    """The certificates to trust, in PEM, if the server uses TLS."""
    fingerprint: str | None = None
    """The game's, so that a client can tell whether a policy file was made for it."""
    server_name: str | None = None
    """The host that the certificate is for, if `address` reaches it by another name."""

    def write(self, path: Path) -> None:
        fields = {key: value for key, value in asdict(self).items() if value is not None}
        write_text(path, json.dumps({"format_version": FORMAT_VERSION, **fields}, indent=2) + "\n", mode=0o600)

    @classmethod
    def read(cls, path: Path) -> "Invite":
        try:
            fields = json.loads(path.read_bytes())
        except FileNotFoundError as error:
            raise InputError(f"{path}: no such invite; one exists only while its run is live") from error
        except (OSError, ValueError) as error:
            raise InputError(f"{path} is not an invite: {error}") from error
        if not isinstance(fields, dict):
            raise InputError(f"{path} is not an invite: it must hold a JSON object")
        check_version(fields.get("format_version", FORMAT_VERSION), path)
        for name, kind in _TYPES.items():
            if not isinstance(fields.get(name), kind):
                raise InputError(f"{path} is not an invite: its {name!r} is missing or of the wrong type")
        return cls(**{name: fields[name] for name in fields.keys() & _TYPES.keys()})
