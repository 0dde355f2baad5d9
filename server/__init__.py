"""Hosts one game: steps batches of episodes, keeps the seats and speaks gRPC."""
