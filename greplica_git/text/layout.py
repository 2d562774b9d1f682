"""Code without its layout, for quick comparisons that need no parser."""

_QUOTES = bytes.maketrans(b"'", b'"')
_LAYOUT = b" \t\r\f\v;,"


def bare(text: bytes) -> bytes:
    """Text without what a formatter changes inside a line."""
    return text.translate(_QUOTES, _LAYOUT)
