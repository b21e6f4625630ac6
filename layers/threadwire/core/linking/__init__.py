"""Account linking: which servers take somebody's own tokens, and what is stored of a sign-in."""
