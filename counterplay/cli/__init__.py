"""The command line. Each module here defines commands, and imports what they need only when they run."""

import importlib
import sys

import typer

from counterplay.games.errors import InputError, RunError

COMMANDS = {
    "run": "running",
    "solve": "solving",
    "evaluate": "evaluating",
    "policy": "policy",
    "games": "games",
    "play": "playing",
    "serve": "running",
    "join": "joining",
    "resume": "running",
    "compare": "comparing",
    "certified": "certified",
}
"""The module that has each command, as a function of the same name."""


def make_app() -> typer.Typer:
    app = typer.Typer(
        help="Learn or solve a Markov game, know exactly how exploitable the result is, and play against it.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name, module in COMMANDS.items():
        app.command(name)(getattr(importlib.import_module(f"{__name__}.{module}"), name))
    return app


def main() -> None:
    """Exit with 0 when done, 2 on bad input, 1 on failure and 130 on Ctrl-C."""
    from counterplay.games.console import printable, showing_notes

    try:
        with showing_notes():
            make_app()(prog_name="counterplay")
    except (InputError, RunError, OSError, MemoryError) as error:
        message = "\n".join([str(error) or "out of memory", *getattr(error, "__notes__", ())])
        print(f"Error: {printable(message)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
