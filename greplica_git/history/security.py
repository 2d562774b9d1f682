"""Recognising text that tells of a vulnerability."""

from greplica_git.text.patterns import lazy_pattern

_ADVISORY_MERGE = lazy_pattern(r"Merge (?:commit from fork|pull request from GHSA-)")
# Sphinx roles, such as :ghsa:`…`, leave out the prefix.
_ADVISORY_ID = lazy_pattern(
    r"(?i)\b(cve|ghsa)(?:-|:`)(\d{4}-\d{4,7}|(?:[a-z0-9]{4}-){2}[a-z0-9]{4})\b"
)
_ACRONYM = lazy_pattern(r"(?=[XCSRDT])\b(?:XSS|XSSI|CSRF|XSRF|SSRF|XXE|ReDoS|RCE|DoS|TOCTOU)\b")
# These two are for text in lower case. Ignoring case would make them several times slower.
_VULNERABILITY = lazy_pattern(
    r"\b(?:exploit(?:able|ed)"
    r"|attack(?:s|ers?)?\b|malicious|untrusted|cross.site|denial.of.service"
    # Alone, "directory traversal" is also the ordinary name for walking a tree of files.
    r"|(?:prevent|block|reject|against|allow|possible|potential|fix)\w*(?: an?)? dir\w*.traversal"
    r"|path.traversal|zip.slip|open.redirect|prototype.pollution|clickjack"
    r"|(?:sql|command|code|shell|header|crlf|log|template|html|argument).injection|dom.clobber"
    r"|dns.rebinding|(?:request|response).(?:smuggl|splitting)|privilege.escalation|spoof"
    r"|(?:remote|arbitrary).(?:code|command).execution|session.fixation|cache.poison"
    # Alone, "arbitrary file" only means any file. The harm is in what may be done to it.
    r"|arbitrary.(?:file|path).(?:read|write|overwrit|access|creat|delet)"
    r"|(?:read|writ|access|creat|delet|execut|run)\w*(?: to| of)? arbitrary.(?:file|path|command)"
    r"|(?:buffer|heap).over(?:flow|run|read)|use.after.free|out.of.bounds?.(?:read|write)"
    r"|catastrophic.backtracking|(?:auth\w*|acl|sandbox|security).(?:bypass|escape)"
    r"|leak\w*(?: \S+){0,3} (?:password|credential|secret|authorization)"
    r"|(?:password|credential|secret|authorization)\S*(?: \S+){0,2} leak)"
)
_SECURITY = lazy_pattern(
    r"\b(?:vulnerab|security.(?:fix|issue|problem|hole|risk|bug|flaw|reason|patch)|for.security)"
    r"|^\W*(?:security\W*[:\]]|\w+\(security\))"
)


def is_advisory_merge(subject: str) -> bool:
    """Return whether GitHub wrote this subject, on merging a security advisory's private fork."""
    return bool(_ADVISORY_MERGE.match(subject))


def advisory_ids(text: str) -> list[str]:
    """Return the CVE and GHSA ids in some text."""
    lower = text.lower()
    found = _ADVISORY_ID.findall(text) if "cve" in lower or "ghsa" in lower else ()
    return [*dict.fromkeys(f"{kind.upper()}-{rest}" for kind, rest in found)]


def names_harm(text: str) -> bool:
    """Return whether text has plain words for what a vulnerability allows."""
    return bool(_ACRONYM.search(text) or _VULNERABILITY.search(text.lower()))


def has_security_words(text: str) -> bool:
    lower = text.lower()
    is_named = ("security" in lower or "vulnerab" in lower) and _SECURITY.search(lower)
    return bool(is_named) or names_harm(text)


def tells_of_vulnerability(text: str) -> bool:
    return bool(advisory_ids(text)) or has_security_words(text)
