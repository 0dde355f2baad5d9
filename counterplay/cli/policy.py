def policy() -> None:
    raise NotImplementedError
