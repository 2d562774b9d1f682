"""Claims whose point a later commit took away, though some of their lines are left."""

import pytest

from tests.ingest.histories import BASE, CACHE, RETRY, ingested, places, previewed


def send(*lines):
    return "def send(data, gate=None):\n" + "".join(f"    {line}\n" for line in lines)


PLAIN = send("body = encode(data)", "return post(body)")
TIMED = ("started = clock.now()", "metrics.record(started)")
WARNS = "warnings.warn('The gate parameter is deprecated and will go.', DeprecationWarning)"
NOTE = (
    '"""Send.\n\n    .. versionchanged:: 2\n        Uploads wait, and gate is deprecated.\n    """'
)
OTHERS = "".join(f"\n\ndef step{n}(job):\n    return job.run({n})\n" for n in range(8))
# The message, and the file before the change, after it, after a harmless edit, and in the end.
STORIES = {
    "what it chose is gone": (
        "Encode uploads with msgpack because it halves their size",
        PLAIN,
        send(*TIMED, "body = msgpack.pack(data)", "return post(body)"),
        send(*TIMED, "body = msgpack.pack(data, strict=True)", "return post(body)"),
        send(*TIMED, "body = cbor.pack(data)  # Was msgpack.", "return post(body)"),
    ),
    "what it dropped is back": (
        "Use plain text for uploads instead of pickle, which runs code",
        send("body = pickle.dumps(data)", "return post(body)"),
        send(*TIMED, "body = str(data)", "return post(body)"),
        send(*TIMED, "body = repr(data)", "return post(body)"),
        send(*TIMED, "body = pickle.dumps(data, 5)", "return post(body)"),
    ),
    "the line that it changed is back": (
        "fix: wait longer for slow uploads so that they finish",
        send("return post(data, timeout=10)"),
        send(TIMED[0], "return post(data, timeout=90)"),
        send(TIMED[0], "return post(data, timeout=95)"),
        send(TIMED[0], "return post(data, timeout=10)"),
    ),
    "only its docstring is left": (
        "fix: make slow uploads wait so that they finish",
        send('"""Send.\n    """', "return post(data)"),
        send(NOTE, "return post(data, wait=True)"),
        send(NOTE, "log(data)", "return post(data, wait=True)"),
        send(NOTE, "return post(data, wait=False)"),
    ),
    "what it deprecated is gone": (
        "Deprecate the gate for uploads because nothing opens it",
        PLAIN,
        send(NOTE, *TIMED, WARNS, "return post(data)"),
        send(NOTE, *TIMED, "warn_deprecated('gate')", "return post(data)"),
        send(NOTE, *TIMED, "return post(data)"),
    ),
    "the file that it removed from has moved on": (
        "Remove retries of uploads because they doubled charges",
        BASE + OTHERS + RETRY,
        BASE + OTHERS,
        BASE + OTHERS.replace("run(1)", "run(-1)"),
        BASE + OTHERS.replace("job", "task"),
    ),
}


@pytest.mark.parametrize("story", STORIES.values(), ids=STORIES)
def test_a_claim_ends_with_its_point_in_a_first_ingest_and_in_a_later_one(repo, story):
    message, before, after, edited, undone = story
    repo.commit("Initial commit", {"app.py": before})
    repo.commit(message, {"app.py": after})
    repo.commit("chore: tidy", {"app.py": edited})
    assert places(ingested(repo), "uploads")
    repo.commit("chore: tidy", {"app.py": undone})
    assert places(ingested(repo), "uploads") is None
    assert places(previewed(repo, full=True), "uploads") is None


def test_a_removal_is_anchored_where_the_lines_around_it_still_meet(repo):
    guarded = send("body = encode(data)", "verify_twice(body)", "return post(body)")
    repo.commit("Initial commit", {"lib/app.py": guarded})
    repo.commit("Remove the second check because it doubled the time", {"lib/app.py": PLAIN})
    repo.commit("chore: grow", {"lib/app.py": CACHE + PLAIN + OTHERS})
    assert places(previewed(repo), "doubled") == ["lib/app.py#send"]
    repo.commit("chore: rewrite", {"lib/app.py": CACHE + send("return stream(data)") + OTHERS})
    assert places(previewed(repo), "doubled") is None
