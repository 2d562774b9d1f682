from tests.ingest.structure.histories import grow


def partners(memory, *files, **options):
    return memory.coupled(list(files), **options)["partners"]


def names(memory, *files, **options):
    return [partner["file"] for partner in partners(memory, *files, **options)]


def test_figures_are_true_and_the_usual_partner_comes_first(repo, memory):
    grow(
        repo,
        (6, "add a field", "api/user.py db/deep/schema.py"),
        (2, "add a check", "api/user.py api/auth.py"),
        (2, "add an index", "db/deep/schema.py"),
        (6, "add a view", "api/other.py"),
    )
    memory.ingest()
    assert partners(memory, "api/user.py") == [
        {"file": file, "support": n, "confidence": share, "lift": lift, "with": "api/user.py"}
        for file, n, share, lift in [
            ("db/deep/schema.py", 6, 0.75, 1.5),
            ("api/auth.py", 2, 0.25, 2),
        ]
    ]
    assert names(memory, "api/user.py", limit=1) == ["db/deep/schema.py"]
    assert names(memory, "api/user.py", "db/deep/schema.py") == ["api/auth.py"]


def test_noise_lockfiles_and_deleted_files_are_no_partners(repo, memory):
    grow(
        repo,
        (4, "add a field", "a.py kept.py gone.py unstaged.py uv.lock"),
        (9, "add a field", "a.py by_bot.py", "renovate[bot]"),
    )
    repo.commit("drop a module", {"gone.py": None})
    memory.ingest()
    repo.write({"unstaged.py": None})
    assert [(p["file"], p["confidence"]) for p in partners(memory, "a.py")] == [("kept.py", 1)]


def test_history_follows_renames(repo, memory):
    grow(repo, (4, "add a field", "old.py b.py"))
    memory.ingest()
    repo.git("mv", "old.py", "new.py")
    repo.commit("move a module")
    memory.ingest()
    assert names(memory, "b.py") == ["new.py"]
    assert partners(memory, "new.py")[0]["support"] == 4


def test_a_recent_partner_outranks_an_equal_old_one(repo, memory):
    grow(repo, (2, "add", "a.py b.py"), (60, "add", "c.py"), (2, "add", "a.py z.py"))
    memory.ingest()
    assert names(memory, "a.py") == ["z.py", "b.py"]


def test_a_neighbour_with_the_same_rare_names_is_offered_with_no_support(repo, memory):
    for name, topic in {"a": "tide", "b": "tide", "c": "wind", "d": "rain", "e": "snow"}.items():
        code = "".join(f"{topic}_{n} = '{name}'\n" for n in range(12))
        repo.commit(f"add {name}", {f"src/{name}.py": code})
    memory.ingest()
    assert [(p["file"], p["support"]) for p in partners(memory, "src/a.py")] == [("src/b.py", 0)]


def test_a_coupling_claim_stays_fresh_when_its_files_are_edited(repo, memory):
    grow(repo, (6, "wip", "api/user.py db/schema.py"), (9, "wip", "web/page.py"))
    memory.ingest()
    assert [claim["kind"] for claim in memory.read()["claims"]] == ["insight"]
    repo.write({"api/user.py": "x = 1\n", "db/schema.py": "y = 1\n"})
    assert memory.audit()["stale"] == []


def test_a_test_and_a_document_outrank_a_source_file_that_came_along_less_often(repo, memory):
    grow(
        repo,
        (2, "add a field", "src/shop/cart.py tests/unit/test_basket.py"),
        (1, "add a check", "src/shop/cart.py src/shop/tax.py"),
        (2, "add a note", "src/shop/cart.py docs/cart.md"),
        (3, "add a case", "src/shop/cart.py"),
    )
    memory.ingest()
    assert names(memory, "src/shop/cart.py") == [
        "docs/cart.md",
        "tests/unit/test_basket.py",
        "src/shop/tax.py",
    ]


def test_a_file_and_its_test_are_partners_before_they_share_a_commit(repo, memory):
    repo.commit("add a cart", {"src/shop/cart.py": "def add_item():\n    return 1\n"})
    repo.commit("test it", {"tests/unit/test_cart.py": "def test_it():\n    assert add_item()\n"})
    repo.commit("test another", {"tests/web/test_cart.py": "def test_page():\n    assert page()\n"})
    memory.ingest()
    assert names(memory, "src/shop/cart.py") == ["tests/unit/test_cart.py"]
    assert names(memory, "tests/unit/test_cart.py") == ["src/shop/cart.py"]
