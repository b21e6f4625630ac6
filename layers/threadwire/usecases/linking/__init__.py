"""Acting as the person who asks: handing out links, the pages of a sign-in, using tokens, and disconnecting."""
