"""Naming a URL without its password."""

import re

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_HOST = re.compile(r"([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?(?=$|[/?#])", re.IGNORECASE)


def is_url(text: object) -> bool:
    return isinstance(text, str) and bool(_SCHEME.match(text))


def redacted(text: str) -> str:
    """A URL's scheme, host and port. Cameras take passwords in the path and the query too.

    Other text is kept, unless it may be a URL whose scheme was forgotten or mistyped.
    """
    scheme = _SCHEME.match(text)
    if not scheme and not re.search(r":.*@|[?&/].*=", text):
        return text
    lead = scheme[0] if scheme else ""
    user, _, rest = text[len(lead) :].rpartition("@")
    # Passwords are typed unescaped, so that last @ may lie inside one in the path or the query.
    host = None if re.search("[/?].*=", user) else _HOST.match(rest)
    return lead + (host[0] if host else "") + ("" if host and host[0] == rest else "/...")
