"""The `Chat` port on Slack."""
