"""The functions that `counterplay` exports. Each mirrors a command."""
