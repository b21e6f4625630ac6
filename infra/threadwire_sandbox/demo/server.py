"""The demo's process. On one port it serves the A2A agent, and the hosted agent's model and tools."""

from starlette.applications import Starlette

from threadwire_sandbox import loopback
from threadwire_sandbox.demo import agent, model, orders
from threadwire_sandbox.serving import inherited_socket, serve_for_parent

if __name__ == "__main__":
    listener = inherited_socket()
    routes = [*agent.routes(loopback.url_of(listener)), *model.ROUTES, *orders.ROUTES]
    serve_for_parent(Starlette(routes=routes), listener)
