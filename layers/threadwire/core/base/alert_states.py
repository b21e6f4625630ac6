"""The two values of an alert's `state`, whoever sent it."""

FIRING = "FIRING"
RESOLVED = "RESOLVED"
