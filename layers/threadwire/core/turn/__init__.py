"""A thread's turns, as a state machine with no I/O.

`machine.step(state, event, now)` changes the state and returns the effects to carry out. `transitions.py` has the
phases of a turn, and each other file handles one part of its life.
"""
