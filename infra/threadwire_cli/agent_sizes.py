"""Moved to `reports`."""

from threadwire_cli.reports.agent_sizes import report

__all__ = ["report"]
