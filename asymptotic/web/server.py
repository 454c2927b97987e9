"""Serving the page to this computer's browser, and to no other site."""

import contextlib
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from shiny import App
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from asymptotic.core.errors import InputError
from asymptotic.web import page, session, workers

_LOOPBACK = "127.0.0.1"
# The browser itself then refuses anything from outside, and any script within the page's text.
_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'"
)


def serve(port: int, announce: Callable[[str], None]) -> None:
    """Until Ctrl-C. Port 0 is any that is free; `announce` is given the address."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise InputError(f"`port` {port} cannot be used: {error.strerror}") from None
    with listener, contextlib.suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        workers.warm_up()
        static = {"/static": Path(__file__).parent / "static"}
        app = _guarded(App(page.whole(), session.visit, static_assets=static), port)
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
        announce(f"http://{_LOOPBACK}:{port}/")
        server.run([listener])


def _guarded(app: ASGIApp, port: int) -> ASGIApp:
    """Any site that is open in the browser can send requests to loopback. Its Origin gives it
    away, or its Host if it has pointed its own name here."""
    suffix = "" if port == 80 else f":{port}"
    hosts = {_LOOPBACK + suffix, "localhost" + suffix}

    def refusal(scope: Scope) -> ASGIApp | None:
        headers = Headers(scope=scope)
        own = f"http://{headers.get('host')}"
        if headers.get("host") not in hosts or headers.get("origin", own) != own:
            if scope["type"] == "websocket":
                return WebSocketClose()
            return PlainTextResponse("This page answers only at its own address.", 403)
        if "transfer-encoding" in headers:
            return PlainTextResponse("An upload must state its length.", 411)
        if int(headers.get("content-length", 0)) > page.MAX_UPLOAD_BYTES:
            return PlainTextResponse(f"The limit is {page.UPLOAD_LIMIT}.", 413)
        return None

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        refuse = None if scope["type"] == "lifespan" else refusal(scope)
        await (refuse or app)(scope, receive, with_policy)

    return guarded
