"""Updating of the claims that quote comments and documents, to match the text at HEAD."""

from collections import defaultdict
from collections.abc import Iterable

from greplica_git.history.messages import covers
from greplica_git.ingest.anchoring import line_hashes
from greplica_git.ingest.anchoring.anchor_choice import can_anchor
from greplica_git.ingest.mined_results import MinedResults
from greplica_git.ingest.miner_state import FileQuote, Trace, TrackedClaim, new_claim
from greplica_git.ingest.quotes import comment_claims, document_claims
from greplica_git.ingest.quotes.reason_sentences import AnchoredPassage
from greplica_git.schema.objects import MAX_ANCHORS, Anchor, anchor_text, digest
from greplica_git.store.skips import MINING
from greplica_git.text.paths import is_product, is_test_support, upwards
from greplica_git.text.reasons import is_bare_statement

TEXT_CLAIM_PREFIX = "claim.text."
_MAX_TRACED_LINES, _MIN_TRACED_LINES = 12, 4


def is_mined_for_comments(path: str) -> bool:
    return is_product(path) and not is_test_support(path) and can_anchor(path)


def update_text_claims(found: MinedResults, named: dict[str, list[str]]) -> None:
    """Update quoting claims from the changed files, and `named`, the names each document uses."""
    claims = found.all_claims()
    files, passages = _read(found, claims, named)
    if not files:
        return
    said = _group_by_claim(passages, claims, files)
    for id, tracked in claims.items():
        if any(quote["file"] in files for quote in _file_quotes(tracked)):
            said.setdefault(id, [])
    # A claim about another branch's code cannot be restated here, where its anchors are missing.
    elsewhere = set(found.progress["elsewhere"])
    for id, its in said.items():
        if id in elsewhere and not (its and id.startswith(TEXT_CLAIM_PREFIX)):
            continue
        with found.tree.skips.guard(id, "quoting it", kind="claim"):
            if (now := _restated(found, id, its, claims.get(id), files)) != claims.get(id):
                found.claims[id] = now


def _restated(
    found: MinedResults,
    id: str,
    passages: list[AnchoredPassage],
    earlier: TrackedClaim | None,
    files: set[str],
) -> TrackedClaim:
    """Return the claim updated with the passages that now support it in the re-read `files`."""
    if earlier and not id.startswith(TEXT_CLAIM_PREFIX):
        kept = [q for q in earlier.get("quotes", []) if "commit" in q or q["file"] not in files]
        return earlier | {"quotes": kept + _quotes(passages)}
    if passages and not (earlier and _is_rewritten(found, earlier, passages)):
        return _claim(found, id, passages, earlier)
    assert earlier
    return earlier if earlier.get("aside") else _set_aside(found, earlier)


def _read(
    found: MinedResults, claims: dict[str, TrackedClaim], named: dict[str, list[str]]
) -> tuple[set[str], list[AnchoredPassage]]:
    """Return the files re-read and their passages: changed files, and others their claims quote."""
    tree, reader = found.tree, document_claims.DocumentMiner(found.tree, found.names)
    quoting: dict[str, list[str]] = defaultdict(list)
    wanted = {
        path for path in found.blobs if is_mined_for_comments(path) or document_claims.genre(path)
    }
    for record in {
        p.rpartition("/")[0]: p for p in wanted if document_claims.genre(p) == "record"
    }.values():
        wanted.update(document_claims.sibling_records(tree, record))  # One can supersede another.
    wanted.update(
        path
        for path, names in named.items()
        if any(n.encode() in found.changed_names for n in names)
    )
    touched = {above for path in found.blobs for above in upwards(path)}
    for id, tracked in claims.items():
        quoted = [quote["file"] for quote in _file_quotes(tracked)]
        for path in quoted:
            quoting[path] += quoted if id.startswith(TEXT_CLAIM_PREFIX) else []
        anchors = (anchor["file"] for anchor in tracked["claim"]["code_anchors"])
        if not (quoted and tracked.get("aside")):
            continue
        # Its code has gone or may be back, so its text may be about other code now.
        if id in found.claims or not touched.isdisjoint(anchors):
            wanted.update(quoted)
    files, passages = set[str](), list[AnchoredPassage]()
    while wanted := wanted - files:
        files |= wanted
        for path in sorted(wanted):
            if version := tree.version(path):
                new: list[AnchoredPassage] = []
                with tree.skips.guard(path, MINING, version.blob):
                    if is_mined_for_comments(path):
                        new = comment_claims.comment_passages(version, found.anchorer)
                    else:
                        new = reader.passages(path)
                passages += new
                for earlier in filter(None, map(claims.get, map(_id, new))):
                    wanted.update(quote["file"] for quote in _file_quotes(earlier))
            wanted.update(quoting.get(path, ()))
    for path in files:
        named.pop(path, None)
    named.update({path: sorted(names) for path, names in sorted(reader.named.items()) if names})
    return files, sorted(
        passages, key=lambda p: (not is_mined_for_comments(p.file), p.file, p.line)
    )


def _group_by_claim(
    passages: list[AnchoredPassage], claims: dict[str, TrackedClaim], files: set[str]
) -> dict[str, list[AnchoredPassage]]:
    """Group passages by claim id. One that repeats a claim on the same code is its evidence."""
    placed = defaultdict(list)
    near_text = {anchor["file"] for passage in passages for anchor in passage.anchors}
    for id, tracked in claims.items():
        if near_text.isdisjoint(anchor["file"] for anchor in tracked["claim"]["code_anchors"]):
            continue
        is_read_again = id.startswith(TEXT_CLAIM_PREFIX) and any(
            q["file"] in files for q in _file_quotes(tracked)
        )
        # A subject alone may have a comment's words, and still lacks its reason.
        if not (
            tracked.get("aside") or is_read_again or is_bare_statement(tracked["claim"]["text"])
        ):
            for anchor in tracked["claim"]["code_anchors"]:
                placed[anchor_text(anchor)].append((id, tracked["claim"]["text"]))
    said: dict[str, list[AnchoredPassage]] = {}
    for passage in passages:
        id, places = _id(passage), list(map(anchor_text, passage.anchors))
        if id not in said and id not in claims:
            near = (pair for place in places for pair in placed[place])
            twins = (o for o, text in near if covers(text, passage.said))
            id = next((o for o in twins if o in said or not o.startswith(TEXT_CLAIM_PREFIX)), id)
        if id not in said and id.startswith(TEXT_CLAIM_PREFIX):
            for place in places:
                placed[place].append((id, passage.said))
        said.setdefault(id, []).append(passage)
    return said


def _claim(
    found: MinedResults, id: str, passages: list[AnchoredPassage], earlier: TrackedClaim | None
) -> TrackedClaim:
    first = passages[0]
    every = {anchor_text(anchor): anchor for passage in passages for anchor in passage.anchors}
    anchors = list(every.values())[:MAX_ANCHORS]
    lead = first.lead
    if len({passage.lead for passage in passages if is_mined_for_comments(passage.file)}) > 1:
        names = (anchor.get("symbol", anchor["file"]) for anchor in anchors)
        lead = f"In `{'`, `'.join(dict.fromkeys(names))}`: "
    made = new_claim(id, first.kind, lead + first.said, anchors)
    made["trace"] = _trace(found, anchors)
    made["placements"] = earlier["placements"] if earlier else []
    return made | {"quotes": _quotes(passages)}


def _set_aside(found: MinedResults, earlier: TrackedClaim) -> TrackedClaim:
    """Set a claim aside. Text removed on a side branch is set aside only for that branch."""
    gone: TrackedClaim = earlier | {"aside": True}
    return gone | {"aside_on": found.side.origin} if found.side else gone


def _is_rewritten(
    found: MinedResults, earlier: TrackedClaim, passages: list[AnchoredPassage]
) -> bool:
    """Return whether all the code that a claim describes was replaced while its text stayed."""
    if line_hashes.size(earlier["trace"]) < _MIN_TRACED_LINES:
        return False
    hashes = line_hashes.unpack("".join(earlier["trace"].values()))
    files = {anchor["file"] for passage in passages for anchor in passage.anchors}
    return not any(found.head.find_hashes(file, hashes) for file in files)


def _trace(found: MinedResults, anchors: list[Anchor]) -> Trace:
    """Return hashes of some body lines of the first anchor, if that is a function."""
    for anchor in anchors[:1]:
        file = anchor["file"]
        symbol = found.tree.symbols(file).get(anchor.get("symbol", ""))
        if symbol and symbol.kind == "function":
            numbers = [n for first, last in symbol.spans for n in range(first, last + 1)]
            return {file: line_hashes.hash_lines(_body(found, file, numbers), _MAX_TRACED_LINES)}
    return {}


def _body(found: MinedResults, file: str, numbers: list[int]) -> list[bytes]:
    """Return a function's lines, without the signature and comments, which outlive any rewrite."""
    text, version = found.head.file_lines(file), found.tree.version(file)
    heading = found.anchorer.signature_lines({file: numbers})[file]
    prose = {
        n
        for *_, first, last in (version.comments if version else ())
        if first <= numbers[-1] and last >= numbers[0]
        for n in range(first, last + 1)
    }
    return [
        text[n]
        for n in numbers
        if n not in heading and n not in prose and n < len(text) and len(text[n]) > 8
    ]


def _id(passage: AnchoredPassage) -> str:
    """Return a claim id from the passage's words alone, so that moving or rewrapping keeps it."""
    return TEXT_CLAIM_PREFIX + digest(*passage.said.lower().split())


def _file_quotes(tracked: TrackedClaim) -> list[FileQuote]:
    """Return the claim's quotes that come from files at HEAD, not from commits."""
    return [quote for quote in tracked.get("quotes", ()) if "commit" not in quote]


def _quotes(passages: Iterable[AnchoredPassage]) -> list[FileQuote]:
    """Return one quote for each file, from its first passage."""
    found: dict[str, FileQuote] = {}
    for passage in passages:
        reason = (
            "A comment says so." if is_mined_for_comments(passage.file) else "The document says so."
        )
        quote = FileQuote(file=passage.file, line=passage.line, quote=passage.quote, reason=reason)
        found.setdefault(passage.file, quote)
    return list(found.values())
