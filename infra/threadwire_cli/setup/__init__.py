"""The steps of `threadwire setup`. Each first looks at what is there, so any of them can be run again."""
