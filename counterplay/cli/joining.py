def join() -> None:
    raise NotImplementedError
