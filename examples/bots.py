"""Two scripted bots. Seat one with `--agent examples/bots.py:attacker`."""

import counterplay


def attacker(view):
    """Soccer: runs at the goal when it has the ball, and otherwise wanders."""
    has_ball = view.state_name.endswith("AB"[view.seat])
    if has_ball and view.rng.random() < 0.8:
        return ("right", "left")[view.seat]
    return view.rng.choice(view.legal)


@counterplay.batched
def first_legal(view):
    """Any game: plays the first legal action, in thousands of episodes at a time."""
    return view.legal.argmax(axis=1)
