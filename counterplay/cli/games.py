def games() -> None:
    raise NotImplementedError
