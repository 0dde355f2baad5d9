def certified() -> None:
    raise NotImplementedError
