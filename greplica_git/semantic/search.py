"""Nearest-neighbour search over claims, whose vectors are cached by content."""

import logging
import math
from contextlib import suppress
from hashlib import blake2b
from itertools import islice

import numpy as np

from greplica_git import background
from greplica_git.semantic import encoder, model
from greplica_git.store.hook_notes import HookNotes
from greplica_git.store.vectors import Vectors
from greplica_git.text.counts import tally
from greplica_git.text.words import split_words
from greplica_git.workspace import Workspace

log = logging.getLogger(__name__)

_MOST_CLAIMS = 20_000
# How many new claims an answer waits for. The rest are left to another process.
IN_A_HOOK, IN_A_COMMAND = 8, 300
_NEAREST = 50
_FEW, _CHANCE, _CHANCE_GROWTH = 20, 0.3, 0.03
_SAVED_EVERY = 200
_START_EVERY = 60
_STORED = np.dtype("<f2")
_SIZE = model.DIMENSIONS * _STORED.itemsize


def nearest(ws: Workspace, query: str, *, ruled: bool) -> dict[str, float]:
    keys, texts = _claims(ws, ruled=ruled)
    if not keys:
        return {}
    asked = encoder.load().encode(query)
    cache = Vectors(ws.store.folder, _SIZE)
    vectors = cache.read()
    if missing := [key for key in texts if key not in vectors]:
        now = missing[: IN_A_COMMAND if ws.store.may_wait else IN_A_HOOK]
        vectors |= (made := {key: _embed(texts[key]) for key in now})
        if cache.add(made) and len(missing) > len(now):
            _leave(ws, len(missing) - len(now))
    ids = [id for id, key in keys.items() if key in vectors]
    rows = np.frombuffer(b"".join(vectors[keys[id]] for id in ids), _STORED)
    cosines = np.einsum("ij,j", rows.reshape(len(ids), -1), asked)
    best = np.argsort(-cosines, kind="stable")[:_NEAREST]
    return {ids[row]: float(cosines[row]) - _chance(len(keys)) for row in best}


def catch_up(ws: Workspace) -> None:
    """Embed every claim that has no vector yet."""
    texts = _claims(ws, ruled=True)[1] | _claims(ws, ruled=False)[1]
    cache = Vectors(ws.store.folder, _SIZE)
    known = cache.read().keys()
    missing = (key for key in texts if key not in known)
    while model.is_installed() and (some := list(islice(missing, _SAVED_EVERY))):
        if not cache.add({key: _embed(texts[key]) for key in some}):
            return


def _chance(claims: int) -> float:
    """Return the cosine that an unrelated query seldom exceeds, which grows with more claims."""
    return _CHANCE + _CHANCE_GROWTH * math.log(max(claims / _FEW, 1))


def _claims(ws: Workspace, *, ruled: bool) -> tuple[dict[str, bytes], dict[bytes, str]]:
    """Return each claim's cache key by id, and each key's text."""
    with ws.store.read() as index:
        texts = index.search.claim_texts(_MOST_CLAIMS, ruled=ruled)
    salt = model.SHA256[model.WEIGHTS].encode()
    keys = {
        id: blake2b(salt + text.encode(), digest_size=12).digest() for id, text in texts.items()
    }
    return keys, {keys[id]: text for id, text in texts.items()}


def _embed(text: str) -> bytes:
    said, _, names = text.rpartition("\n")
    return encoder.load().encode(" ".join([said, *split_words(names)])).astype(_STORED).tobytes()


def _leave(ws: Workspace, many: int) -> None:
    log.info("Embedding %s in the background. Until then, words find them.", tally(claims=many))
    with suppress(Exception):  # The next query tries again.
        if HookNotes(ws.store.folder).may_start("embed", "claims", _START_EVERY):
            background.start(ws.repo.root, module="greplica_git.semantic")
