"""What the server and the agents share: messages, their encoding, invites and channel settings."""
