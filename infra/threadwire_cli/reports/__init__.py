"""What commands work out and put into words, apart from their arguments and their printing."""
