"""The playground: a chat in which a model, or the user in its place, calls an agent's functions."""
