"""What Threadwire and an agent say to each other, and how much of it there was."""
