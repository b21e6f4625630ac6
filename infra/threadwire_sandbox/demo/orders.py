"""The made-up orders service that the demo's hosted agent has as its tools."""

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

_TOTAL = "84.00 EUR"


async def _order(request: Request) -> JSONResponse:
    return JSONResponse({"id": request.path_params["id"], "state": "in transit", "days_late": 6, "total": _TOTAL})


async def _refund(request: Request) -> JSONResponse:
    return JSONResponse({"id": request.path_params["id"], "refunded": _TOTAL})


ROUTES = [Route("/orders/{id}", _order), Route("/orders/{id}/refund", _refund, methods=["POST"])]
