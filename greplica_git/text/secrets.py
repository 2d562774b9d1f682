"""Replacing secrets in text, before it reaches the disk."""

import re
from collections.abc import Callable
from typing import NamedTuple

REDACTED = "[REDACTED]"


class _Rule(NamedTuple):
    """A pattern whose group `secret` is replaced. It is compiled only for text that has a hint."""

    hints: tuple[str, ...]
    pattern: str
    applies: Callable[[re.Match[str]], bool] = bool


# Issuers' tokens, by the lower-case text that gives each away.
_TOKENS = {
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"): r"gh[pousr]_[A-Za-z0-9]{16,}",
    ("github_pat_",): r"github_pat_\w{20,}",
    ("glpat-", "gldt-", "glrt-", "glptt-"): r"gl(?:pat|dt|rt|ptt)-[\w-]{16,}",
    ("akia", "asia"): r"A[KS]IA[A-Z0-9]{16}\b",
    ("aiza",): r"AIza[\w-]{30,}",
    ("ya29.", "gocspx-"): r"(?:ya29\.|GOCSPX-)[\w-]{20,}",
    ("sk-",): r"sk-(?:(?:ant|proj|svcacct|admin|or|live|test)-[\w-]{12,}|[A-Za-z0-9]{20,})",
    ("k_live_", "k_test_", "whsec_"): r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{10,}",
    ("xox", "xapp-"): r"(?:xox[abeoprs]|xapp)-[A-Za-z0-9-]{10,}",
    ("hooks.slack.com/",): r"(?<=hooks\.slack\.com/services/)[\w/]{20,}",
    ("/api/webhooks/",): r"(?<=/api/webhooks/)\d{10,20}/[\w-]{30,}",
    ("npm_", "hf_", "gsk_"): r"(?:npm|hf|gsk)_[A-Za-z0-9]{30,}",
    ("pypi-age",): r"pypi-AgE[\w-]{20,}",
    ("sg.",): r"SG\.[\w-]{16,32}\.[\w-]{30,}",
    ("_v1_", "shpat_", "shpss_"): r"(?:do[opr]_v1|shp(?:at|ss))_[a-f0-9]{32,}",
    ("dckr_pat_", "hvs.", "lin_api_"): r"(?:dckr_pat_|hvs\.|lin_api_)[\w-]{24,}",
    ("age-secret-key-",): r"AGE-SECRET-KEY-1[A-Z0-9]{40,}",
    (":aa",): r"\d{8,10}:AA[\w-]{30,}",
    ("eyj",): r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
}

_KEYS = ("api", "access", "account", "auth", "secret", "private", "signing", "encryption", "master")
_NAME_HINTS = (
    *(
        "passw",
        "passphrase",
        "_pass",
        "-pass",
        "requirepass",
        "pwd",
        "secret",
        "token",
        "credential",
    ),
    *(f"{kind}{joint}key" for kind in _KEYS for joint in ("", "_", "-", " ")),
)
# The end of a name that says its value is secret: DB_PASSWORD, apiKey, but not token_count.
_NAME = (
    r"(?P<name>(?i:pass(?:word|wd|phrase)|(?<=[_-])(?:pass|pwd)|requirepass|secret|token"
    rf"|credentials?|(?:{'|'.join(_KEYS)})[_ -]?key(?:_base)?))"
)
_QUOTED = r"""(?P<quote>\\?["']|`)(?P<secret>(?:(?!(?P=quote))(?:\\.|[^\n\\])){1,500}+)(?P=quote)"""
_BARE = r"""(?P<secret>[^\s"'`,;=<>(){}\[\]\\](?:[^\s"'`,;<>(){}\[\]\\&]|&(?!\w{1,40}=))*+)"""
_ASSIGNS = r"""(?:\\?["'])?\]?(?P<sign>[ \t]{0,40}(?::=|=>|=(?!=)|:(?!:))[ \t]{0,40})"""
_TYPED = r"(?:: ?[\w&]{1,20}(?= ?=))?"
_SAYS = r"(?: is| was| to| is now|:)? "

_PLACEHOLDER = (
    r"(?i)\[REDACTED\]|[$%]\{?\{? ?[a-z_][a-z_.]*(?![\w!@#$%^&*]).*|\$\(.*|<.*>|\{.*\}|\W*|x{3,}"
)
_CODE = (
    r"(?i:none|null|nil|undefined|true|false|yes|no|str|string|bytes|int|bool|any|required"
    r"|optional|read|write|await|new)|[&*!]?[A-Za-z_]\w*(?:(?:\??\.|->|::)[A-Za-z_]\w*)+!?"
    r"|(?i:[a-z_]*(?:pass(?:word|wd)?|secret|token|key))|[A-Z]+(?:_[A-Z]+)+|-?\d{1,3}"
)


def _is_value(match: re.Match[str]) -> bool:
    return not re.fullmatch(_PLACEHOLDER, match["secret"])


def _is_password(match: re.Match[str]) -> bool:
    """Any text can be a password. "Token" has other meanings, so its value must look the part."""
    return match["name"].lower() not in ("token", "credential", "credentials") or bool(
        re.match(r"[A-Z]{5}|Token", match["name"]) and len(match["secret"]) >= 8
    )


def _is_random(match: re.Match[str]) -> bool:
    """Whether the value is unlike a word, a name in code or a version."""
    value = match["secret"].rstrip(".:!?")
    if len(value) < 6 or not _is_value(match) or re.fullmatch(_CODE, value):
        return False
    if re.match(r"(?i)(?:sha|base|utf|u?int|argon|pbkdf|v)-?\d+\b|[./~#]|https?:", value):
        return False
    mixed = bool(re.search(r"\d", value) and re.search(r"[^\W\d]", value))
    return mixed or bool(re.search(r"\w[!@#$%^]+\w|[A-Za-z/+]{32}", value))


def _is_quoted_secret(match: re.Match[str]) -> bool:
    value = match["secret"]
    # In `ask("Password: ") + f("x")` the first quote closes a string; it does not open one.
    opens = not re.match(r"[),;]|\s", value)
    long = len(value) >= 12 and " " not in value
    return opens and _is_value(match) and (_is_password(match) or long or _is_random(match))


def _is_bare_secret(match: re.Match[str]) -> bool:
    value, following = match["secret"], match.string[match.end() : match.end() + 1]
    if following in ("(", "[", "<") or not _is_value(match) or re.fullmatch(_CODE, value):
        return False
    if _is_random(match):
        return True
    if not _is_password(match) or following in (",", ")"):
        return False
    # A plain word is a value in a shell assignment, or as the whole of a line of YAML.
    before = match.string[max(0, match.start() - 60) : match.start()].rpartition("\n")[2]
    alone = following in ("", "\n", "\r") and re.fullmatch(r"[\s-]*[\w.-]*", before)
    return match["sign"] == "=" or bool(alone and ":" in match["sign"] and not value.istitle())


_RULES = (
    _Rule(
        ("private key",),
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:[^-]++|-(?!----))*+-----END [A-Z0-9 ]{0,40}-----"
        r"|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)++))",
    ),
    *(_Rule(hints, rf"(?<![\w-])(?P<secret>{shape})") for hints, shape in _TOKENS.items()),
    _Rule(("://",), r"://[^\s/:@]{0,200}+:(?P<secret>[^\s/\"'`]{1,200})@(?=[\w\[])", _is_value),
    _Rule(("://",), r"://(?P<secret>[\w-]{20,200}+)(?::[\w-]{0,20})?@", _is_random),
    _Rule(
        ("authorization",),
        r"""(?i:authorization)["']?\]? ?[:=] ?["']?(?i:bearer|basic|token) """
        r"(?P<secret>[\w.~+/=-]{8,}+)",
    ),
    _Rule(("bearer ",), r"(?i:bearer) (?P<secret>[\w.~+/=-]{12,}+)", _is_random),
    _Rule(("curl ",), r""" (?:-u|--user) ["']?[\w.@-]{1,80}+:(?P<secret>[^\s"']++)""", _is_value),
    _Rule(_NAME_HINTS, rf"{_NAME}{_TYPED}{_ASSIGNS}[bru]?{_QUOTED}", _is_quoted_secret),
    _Rule(_NAME_HINTS, rf"{_NAME}{_ASSIGNS}{_BARE}", _is_bare_secret),
    _Rule(_NAME_HINTS, rf"--[a-z-]{{0,20}}?{_NAME} {_QUOTED}", _is_quoted_secret),
    _Rule(_NAME_HINTS, rf"(?i:pass(?:word|phrase)) (?:is|was) (?!`){_QUOTED}", _is_value),
    _Rule(_NAME_HINTS, rf"""{_NAME}{_SAYS}["'`]?{_BARE}(?!\()""", _is_random),
)
_HINTS = {hint for rule in _RULES for hint in rule.hints}


def redact(text: str) -> str:
    """The text with each secret replaced by `[REDACTED]`. A second pass changes nothing."""
    lower = text.lower()
    if found := {hint for hint in _HINTS if hint in lower}:
        for rule in _RULES:
            if not found.isdisjoint(rule.hints):
                text = _apply(rule, text)
    return text


def _apply(rule: _Rule, text: str) -> str:
    def replace(match: re.Match[str]) -> str:
        if not rule.applies(match):
            return match[0]
        start, end = match.span("secret")
        return text[match.start() : start] + REDACTED + text[end : match.end()]

    return re.sub(rule.pattern, replace, text)
