import pytest

from tests.ingest.histories import (
    BASE,
    CACHE,
    CACHE_MESSAGE,
    RETRY,
    RETRY_MESSAGE,
    about,
    history,
    load,
    places,
    previewed,
    refs,
    with_retry,
)


def test_the_fixture_history(repo):
    load(repo, "courier")
    graph = previewed(repo)
    assert refs(graph) == history(repo)
    assert places(graph, "oldest message") == ["src/courier/outbox.py#Outbox.take"]
    assert places(graph, "double the pause") == ["src/courier/sending.py#backoff"]
    assert places(graph, "thousand") == ["src/courier/outbox.py#Outbox.put"]
    assert places(graph, "compress") == ["src/courier/sending.py#deliver"]
    assert "older receivers" in about(graph, "compress")[0]["text"].lower()
    assert len(graph["claims"]) == 4


def test_a_rename_is_followed_even_if_another_file_takes_the_old_name(repo):
    with_retry(repo)
    repo.commit("chore: move", {"app.py": None, "lib/net.py": BASE + RETRY})
    repo.commit("chore: add", {"app.py": CACHE})
    assert places(previewed(repo), "retry") == ["lib/net.py#retry"]


def test_indenting_and_requoting_take_no_lines(repo):
    repo.commit("Initial commit", {"app.js": "start();\n"})
    repo.commit(RETRY_MESSAGE, {"app.js": "function retry(a) {\n  return a('again');\n}\n"})
    repo.commit(CACHE_MESSAGE, {"app.js": 'function retry(a){\r\n\treturn a("again")\r\n}\r\n'})
    graph = previewed(repo)
    assert (places(graph, "retry"), places(graph, "cache")) == (["app.js#retry"], None)


def test_the_newest_commit_that_added_a_line_owns_it(repo):
    with_retry(repo)
    repo.commit("chore: tidy", {"app.py": BASE})
    repo.commit(CACHE_MESSAGE, {"app.py": BASE + RETRY})
    graph = previewed(repo)
    assert (places(graph, "retry failed"), places(graph, "cache")) == (None, ["app.py#retry"])


def test_a_common_line_elsewhere_keeps_no_claim_alive(repo):
    other = "def stop(engine):\n    log.flush()\n"
    repo.commit("Initial commit", {"app.py": other + BASE})
    repo.commit(RETRY_MESSAGE, {"app.py": other + BASE + "    log.flush()\n"})
    assert places(previewed(repo), "retry") == ["app.py#start"]
    repo.commit("chore: tidy", {"app.py": other + BASE})
    assert places(previewed(repo), "retry") is None


@pytest.mark.parametrize(
    "left",
    [
        {"app.py": BASE},
        {"app.py": BASE + "\n\ndef retry(action):\n    return queue.later(action)\n"},
        {"app.py": "import time\n# Uploads are flaky.\n" + BASE},
    ],
    ids=["its test and its changelog", "one line of many", "an import and a comment"],
)
def test_a_rewritten_change_gives_no_claim(repo, left):
    repo.commit("Initial commit", {"app.py": BASE})
    extras = {"tests/test_app.py": CACHE, "CHANGELOG.md": "# Next\n\nUploads are retried.\n"}
    repo.commit(
        RETRY_MESSAGE, {"app.py": "import time\n# Uploads are flaky.\n" + BASE + RETRY, **extras}
    )
    assert places(previewed(repo), "retry") == ["app.py#retry"]
    repo.commit("chore: tidy", left)
    assert places(previewed(repo), "retry") is None


def test_what_the_message_names_comes_first_and_three_anchors_are_the_most(repo):
    repo.commit("Initial commit", {"app.py": BASE})
    others = "".join(f"def f{n}():\n    a = one({n})\n    return two({n})\n" for n in range(5))
    code = BASE + others + "def flush_all():\n    disk.sync()\n"
    repo.commit("fix: make `flush_all` wait until the disk has the data", {"app.py": code})
    assert places(previewed(repo), "disk") == ["app.py#flush_all"]
    repo.commit(CACHE_MESSAGE, {"more.py": others})
    assert places(previewed(repo), "cache") == ["more.py#f0", "more.py#f1", "more.py#f2"]


def test_a_file_with_no_symbols_is_the_anchor(repo):
    repo.commit("Initial commit", {"app.py": BASE})
    repo.commit(RETRY_MESSAGE, {"upload.tcl": "retry upload 3\n"})
    assert places(previewed(repo), "retry") == ["upload.tcl"]


def test_a_wide_commit_is_anchored_to_what_it_is_about_or_not_at_all(repo):
    repo.commit("Initial commit", {"app.py": BASE})
    wide = {f"m{n}.py": f"def task{n}():\n    return run({n})\n" for n in range(25)}
    repo.commit(RETRY_MESSAGE, wide | {"app.py": BASE + RETRY})
    repo.commit(CACHE_MESSAGE, {name: text.replace("run", "go") for name, text in wide.items()})
    graph = previewed(repo)
    assert (places(graph, "retry"), places(graph, "cache")) == (["app.py#retry"], None)
    repo.commit("Simplify", {"app.py": f"{BASE}\n\ndef retry(action):\n    return action(0)\n"})
    assert places(previewed(repo), "retry") is None


def test_a_removal_is_a_claim_until_the_code_returns(repo):
    repo.commit("Initial commit", {"lib/app.py": BASE + RETRY, "lib/cache.py": CACHE})
    repo.commit("Remove the manifest cache because it served stale data", {"lib/cache.py": None})
    repo.commit("Remove upload retries because they doubled charges", {"lib/app.py": BASE})
    graph = previewed(repo)
    assert (places(graph, "cache"), places(graph, "retries")) == (None, ["lib/app.py"])
    repo.commit("chore: restore", {"lib/app.py": BASE + RETRY, "lib/cache.py": CACHE})
    assert previewed(repo)["claims"] == []


def test_a_fix_that_only_deletes_is_anchored_where_it_deleted(repo):
    repo.commit("Initial commit", {"app.py": BASE + CACHE})
    repo.edit("app.py", "    STORE[key] = value\n", "")
    repo.commit("fix: stop storing each manifest twice in the cache")
    assert places(previewed(repo), "cache") == ["app.py#remember"]


def test_a_revert_undoes_a_claim_and_its_own_revert_brings_it_back(repo):
    commit = with_retry(repo)
    repo.edit("app.py", "range(3)", "range(1)")
    revert = repo.commit(f'Revert "{RETRY_MESSAGE}"\n\nThis reverts commit {commit}.')
    assert previewed(repo)["claims"] == []
    repo.git("revert", "--no-edit", revert)
    assert places(previewed(repo), "retry") == ["app.py#retry"]


def test_two_commits_with_one_subject_stay_apart_even_within_a_second(repo):
    with_retry(repo)
    repo.clock -= 3600
    repo.commit(RETRY_MESSAGE, {"app.py": BASE + RETRY + CACHE})
    claims = previewed(repo)["claims"]
    assert sorted(claim["code_anchors"][0]["symbol"] for claim in claims) == ["remember", "retry"]
    assert len({claim["id"] for claim in claims}) == 2


@pytest.mark.parametrize("name", ["back\\slash.py", "line.py:12", "caf\udce9.py", " space.py"])
def test_a_name_that_no_anchor_can_hold_is_skipped(repo, name):
    with_retry(repo)
    repo.commit(CACHE_MESSAGE, {name: CACHE})
    graph = previewed(repo)
    assert (places(graph, "retry"), places(graph, "cache")) == (["app.py#retry"], None)


def test_tests_inside_a_source_file_are_not_anchors(repo):
    test = "mod tests {\n    fn retry() {\n        check(1);\n        check(2);\n    }\n}\n"
    repo.commit("Initial commit", {"lib.rs": "fn start() {}\n"})
    repo.commit(RETRY_MESSAGE, {"lib.rs": "fn again() {\n    send(3);\n}\n" + test})
    assert places(previewed(repo), "retry") == ["lib.rs#again"]


@pytest.mark.parametrize(
    ("message", "file"),
    [(RETRY_MESSAGE, "examples/demo.py"), ("Raise the upload size limit for images", "tool.cfg")],
)
def test_examples_and_unexplained_settings_give_no_claim(repo, message, file):
    repo.commit("Initial commit", {"app.py": BASE})
    repo.commit(message, {file: RETRY})
    assert previewed(repo)["claims"] == []


def test_a_claim_goes_with_code_that_is_moved_to_a_file_that_git_sees_as_no_rename(repo):
    with_retry(repo)
    repo.commit("chore: split", {"app.py": BASE, "net.py": CACHE + RETRY})
    assert places(previewed(repo), "retry") == ["net.py#retry"]


def test_a_change_picked_to_both_sides_of_a_merge_is_one_claim_with_both_commits(repo):
    repo.commit("Initial commit", {"app.py": BASE})
    repo.git("branch", "side")
    first = repo.commit(RETRY_MESSAGE, {"app.py": BASE + RETRY})
    repo.git("checkout", "-q", "side")
    repo.commit("chore: note", {"app.py": "# The client.\n" + BASE})
    repo.git("cherry-pick", first)
    picked = repo.git("rev-parse", "HEAD")
    repo.git("checkout", "-q", "main")
    repo.commit("chore: lead", {"app.py": BASE.replace("\n", "  # Kept.\n", 1) + RETRY})
    repo.git("merge", "-q", "-X", "ours", "side", "-m", "Merge")
    graph = previewed(repo)
    [found] = about(graph, "retry")
    cited = {edge["to_id"] for edge in graph["edges"] if edge["from_id"] == found["id"]}
    assert {f"source.git.{commit[:16]}" for commit in (first, picked)} <= cited
