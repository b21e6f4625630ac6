"""The `Agent` port for an agent that Threadwire runs itself: the loop that asks a model and runs its tools."""
