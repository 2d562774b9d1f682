"""Removal of the filler and list markers with which a typed sentence starts."""

import re

_AFTER_NO = "no|not|wait|stop|don'?’?t|do|use|keep|we|i|you|it|that|this|the|please|never|just"
_FILLER = (
    "nope|nah|wait|hold on|hang on|hm+|um+|uh+|ugh+|ah|oh|ok(?:ay)?|yes|yeah|yep|so|and|but|also"
    "|actually|anyways?|again|lol|sorry|hey|basically"
)
_ASIDE = "no|stop|well|look|right|like|great|good|cool|thanks|never mind"
_LEAD_IN = re.compile(
    r"(?:[\s,.!:;)*•–—-]|\d{1,2}[.)] "
    rf"|(?:{_FILLER}|(?:{_ASIDE})(?=[,.!;:]| [-–—]|$)|no(?= (?:{_AFTER_NO})\b))\b)*",
    re.IGNORECASE,
)


def strip_lead_in(text: str) -> str:
    """Return a text without its lead-in, such as "ok, so" or a list marker."""
    lead_in = _LEAD_IN.match(text)
    return text[lead_in.end() if lead_in else 0 :].strip()
