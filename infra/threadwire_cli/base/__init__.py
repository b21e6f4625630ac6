"""What every command needs: its errors, its output, its arguments, and the folder that it is run in."""
