"""What `langgraph dev` runs, on the socket that it is handed."""

import sys
from pathlib import Path

from harness import exit_with_parent
from langgraph_api.cli import run_server

GRAPHS = Path(__file__).with_name("langgraph_graphs.py")

exit_with_parent()
run_server(
    graphs={"sre": f"{GRAPHS}:agent"},
    disable_persistence=True,
    allow_blocking=True,
    n_jobs_per_worker=4,
    fd=int(sys.argv[1]),
)
