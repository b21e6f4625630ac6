"""What turns cost: tokens, their price, and the record of both."""
