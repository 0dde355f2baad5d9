"""Version 1 of the wire protocol: stubs generated from game.proto."""
