"""Turns Ctrl-C and SIGTERM into a request to stop at the next pause."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

PATIENCE_SECONDS = 3.0


@contextmanager
def stop_requests(hurry: Callable[[], None]) -> Iterator[threading.Event]:
    """The first signal sets the event and calls `hurry`. A second, or too long a wait, raises `KeyboardInterrupt`."""
    requested = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield requested
        return
    insist = threading.Timer(PATIENCE_SECONDS, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))

    def handle(number: int, frame: FrameType | None) -> None:
        if requested.is_set():
            raise KeyboardInterrupt
        requested.set()
        insist.start()
        threading.Thread(target=hurry).start()  # not here, since the interrupted code may hold a lock

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield requested
    finally:
        insist.cancel()
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)
