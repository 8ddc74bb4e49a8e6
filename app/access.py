"""Who may use the web app: the person who has the token that `serve` printed, through its own pages."""

import hmac
from urllib.parse import urlencode

from flask import Flask, Response, abort, redirect, request
from flask.typing import ResponseReturnValue

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline';"
    " frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def restrict(app: Flask, token: str, port: int) -> None:
    """Refuse requests without `token`, for another host's name, or sent by another site's page."""
    cookie = f"cutline-{port}"  # a browser shares its cookies among the ports of a host

    def is_token(given: str | None) -> bool:
        return hmac.compare_digest((given or "").encode(), token.encode())

    @app.before_request
    def check() -> ResponseReturnValue | None:
        own = request.host_url.rstrip("/")  # reading the host checks it against TRUSTED_HOSTS
        if request.method == "POST" and request.headers.get("Origin", own) != own:
            abort(403, "Only this site's own pages may send it anything.")
        if request.method == "GET" and is_token(request.args.get("token")):
            # The token leaves the address bar, from which it could be copied or bookmarked.
            rest = urlencode([pair for pair in request.args.items(multi=True) if pair[0] != "token"])
            response = redirect(f"{request.base_url}?{rest}".rstrip("?"))
            response.set_cookie(cookie, token, httponly=True, samesite="Lax")
            return response
        bearer = request.authorization.token if request.authorization else None
        if not (
            is_token(request.cookies.get(cookie)) or is_token(bearer) or request.endpoint == "static_file"
        ):
            abort(403, "Open the address that 'cutline serve' printed, with its token.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    app.config["TRUSTED_HOSTS"] = ["localhost", "127.0.0.1"]
