"""WARC records written byte by byte, so that they can be wrong."""


def _fields(fields):
    return "".join(f"{name}: {value}\r\n" for name, value in fields.items()) + "\r\n"


def record(url, body, headers=None, *, status="200 OK", kind="response", warc=None):
    block = f"HTTP/1.1 {status}\r\n{_fields({'Content-Type': 'text/html'} | (headers or {}))}".encode()
    block += body.encode() if isinstance(body, str) else body
    fields = {
        "WARC-Type": kind,
        "WARC-Target-URI": url,
        "WARC-Date": "2024-03-06T00:00:00Z",
        "Content-Length": len(block),
    }
    return f"WARC/1.0\r\n{_fields(fields | (warc or {}))}".encode() + block + b"\r\n\r\n"
