"""Other people's servers, unmodified. They are slow to install and to start, so only `make interop` runs them."""
