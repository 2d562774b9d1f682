"""Nearest-neighbour search over claims, whose vectors are cached by content."""

import logging
import math
from contextlib import suppress
from hashlib import blake2b
from itertools import islice

import numpy as np

from greplica_git.code.workspace import Workspace
from greplica_git.retrieve.semantic import encoder, model_files
from greplica_git.store.hook_history import HookThrottle
from greplica_git.store.vectors import VectorCache
from greplica_git.system import background
from greplica_git.text.counts import tally
from greplica_git.text.words import split_words

log = logging.getLogger(__name__)

_MAX_CLAIMS_SEARCHED = 20_000
# How many new claims an answer waits for. The rest are left to another process.
MAX_HOOK_EMBEDS, MAX_COMMAND_EMBEDS = 8, 300
_MAX_RESULTS = 50
_BASE_CLAIMS, _BASE_COSINE, _COSINE_GROWTH = 20, 0.3, 0.03
_VECTORS_PER_SAVE = 200
_JOB_GAP_SECONDS = 60
_STORED_DTYPE = np.dtype("<f2")
_VECTOR_BYTES = model_files.DIMENSIONS * _STORED_DTYPE.itemsize


def nearest(ws: Workspace, query: str, *, ruled: bool) -> dict[str, float]:
    keys, texts = _claims(ws, ruled=ruled)
    if not keys:
        return {}
    asked = encoder.load().encode(query)
    cache = VectorCache(ws.store.folder, _VECTOR_BYTES)
    vectors = cache.read()
    if missing := [key for key in texts if key not in vectors]:
        now = missing[: MAX_COMMAND_EMBEDS if ws.store.may_wait else MAX_HOOK_EMBEDS]
        vectors |= (made := {key: _embed(texts[key]) for key in now})
        if cache.add(made) and len(missing) > len(now):
            _embed_in_background(ws, len(missing) - len(now))
    ids = [id for id, key in keys.items() if key in vectors]
    rows = np.frombuffer(b"".join(vectors[keys[id]] for id in ids), _STORED_DTYPE)
    cosines = np.einsum("ij,j", rows.reshape(len(ids), -1), asked)
    best = np.argsort(-cosines, kind="stable")[:_MAX_RESULTS]
    return {ids[row]: float(cosines[row]) - _chance_cosine(len(keys)) for row in best}


def embed_backlog(ws: Workspace) -> None:
    """Embed every claim that has no vector yet."""
    texts = _claims(ws, ruled=True)[1] | _claims(ws, ruled=False)[1]
    cache = VectorCache(ws.store.folder, _VECTOR_BYTES)
    known = cache.read().keys()
    missing = (key for key in texts if key not in known)
    while model_files.is_installed() and (some := list(islice(missing, _VECTORS_PER_SAVE))):
        if not cache.add({key: _embed(texts[key]) for key in some}):
            return


def _chance_cosine(claims: int) -> float:
    """Return the cosine that an unrelated query seldom exceeds, which grows with more claims."""
    return _BASE_COSINE + _COSINE_GROWTH * math.log(max(claims / _BASE_CLAIMS, 1))


def _claims(ws: Workspace, *, ruled: bool) -> tuple[dict[str, bytes], dict[bytes, str]]:
    """Return each claim's cache key by id, and each key's text."""
    with ws.store.read() as index:
        texts = index.search.claim_texts(_MAX_CLAIMS_SEARCHED, ruled=ruled)
    salt = model_files.SHA256[model_files.WEIGHTS].encode()
    keys = {id: blake2b(salt + texts[id].encode(), digest_size=12).digest() for id in texts}
    return keys, {keys[id]: text for id, text in texts.items()}


def _embed(text: str) -> bytes:
    prose, _, names = text.rpartition("\n")
    vector = encoder.load().encode(" ".join([prose, *split_words(names)]))
    return vector.astype(_STORED_DTYPE).tobytes()


def _embed_in_background(ws: Workspace, many: int) -> None:
    log.info("Embedding %s in the background. Until then, words find them.", tally(claims=many))
    with suppress(Exception):  # The next query tries again.
        if HookThrottle(ws.store.folder).may_start("embed", "claims", _JOB_GAP_SECONDS):
            background.start(ws.repo.root, module="greplica_git.retrieve.semantic")
