"""Customs can patrol on only some nights, and a smuggler has one cargo to run."""

from counterplay import Rules


class Smuggling(Rules):
    players = ("customs", "smuggler")

    def __init__(self, nights=5, patrols=2, detection=0.8):
        self.nights, self.patrols, self.detection = nights, patrols, detection

    def start(self):
        return self.nights, self.patrols

    def actions(self, state, player):
        if player == 1:
            return ["wait", "run"] if state[0] > 1 else ["run"]
        return ["rest", "patrol"] if state[1] > 0 else ["rest"]

    def outcomes(self, state, actions):
        (nights, patrols), patrolling = state, actions[0] == "patrol"
        if actions[1] == "wait":
            return (nights - 1, patrols - patrolling), 0
        caught = self.detection if patrolling else 0
        return [(caught, None, 1), (1 - caught, None, -1)]
