"""A thread as it is stored: its head, the rows that wait in it, and whom a message is for."""
