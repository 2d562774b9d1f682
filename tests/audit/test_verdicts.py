"""Moves, renames, files in mid-edit and upgrades. Fingerprints have their own cases."""

import pytest

from greplica_git.code.tree import CommitTree
from greplica_git.git.repo import Repo

PRICE = """\
def price(items, rate):
    subtotal = sum(item.cost * item.count for item in items)
    discount = best_discount(items, subtotal)
    return round((subtotal - discount) * rate, 2)
"""
LABEL = """\
def label(item):
    words = [item.brand, item.name, item.colour, item.size]
    return " ".join(word.title() for word in words if word)
"""
SHOP = f"{PRICE}\n\n{LABEL}"


@pytest.fixture(params=["ledger", "mined"])
def baseline(request, repo, take):
    head = repo.commit("Start", {"app/shop.py": SHOP, "app/other.py": "x = 1\n"})
    if request.param == "ledger":
        return take("app/shop.py#price")
    tree = CommitTree(Repo.find(repo.root), None, head)
    return tree.baseline({"file": "app/shop.py", "symbol": "price"})


def through_git(repo):
    """Yields with a change untracked, then staged, then committed."""
    yield
    repo.git("add", "-A")
    yield
    repo.commit()
    yield


MOVES = {
    "a renamed file": ({"app/shop.py": None, "lib/till.py": SHOP}, "moved lib/till.py#price"),
    "a renamed file with another edit": (
        {"app/shop.py": None, "lib/till.py": SHOP.replace("title", "upper")},
        "moved lib/till.py#price",
    ),
    "a renamed file with this symbol edited": (
        {"app/shop.py": None, "lib/till.py": SHOP.replace(", 2)", ", 3)")},
        "file_content_changed lib/till.py#price",
    ),
    "a renamed file without this symbol": (
        {"app/shop.py": None, "lib/shop.py": LABEL + "\n\n" + PRICE.replace("price", "cost")},
        "symbol_removed lib/shop.py#cost",
    ),
    "a symbol moved to an old file": (
        {"app/shop.py": LABEL, "app/other.py": f"x = 1\n{PRICE}"},
        "moved app/other.py#price",
    ),
    "a file split in two": (
        {"app/shop.py": None, "app/labels.py": LABEL * 2, "app/prices.py": PRICE},
        "moved app/prices.py#price",
    ),
    "a symbol moved and edited": (
        {"app/shop.py": LABEL, "app/prices.py": PRICE.replace(", 2)", ", 3)")},
        "symbol_removed app/prices.py#price",
    ),
    "a symbol in two new files": (
        {"app/shop.py": LABEL, "app/a.py": PRICE, "app/b.py": PRICE},
        "symbol_removed",
    ),
    "a file in two new places": (
        {"app/shop.py": None, "a/shop.py": SHOP, "b/shop.py": SHOP},
        "file_deleted",
    ),
    "an unrelated namesake": (
        {"app/shop.py": None, "app/quote.py": "def price(ticker):\n    return feed[ticker]\n"},
        "file_deleted",
    ),
    "a copy, with the original edited": (
        {"app/shop.py": SHOP.replace(", 2)", ", 3)"), "app/copy.py": SHOP},
        "file_content_changed",
    ),
    "a symbol renamed and edited": (
        {"app/shop.py": SHOP.replace("price", "cost").replace(", 2)", ", 3)")},
        "symbol_removed app/shop.py#cost",
    ),
    "a symbol with two possible new names": (
        {"app/shop.py": PRICE.replace("price", "a") + PRICE.replace("price", "b")},
        "symbol_removed",
    ),
}


@pytest.mark.parametrize(("files", "expected"), MOVES.values(), ids=MOVES)
def test_moves(repo, verdict, baseline, files, expected):
    repo.write(files)
    assert [verdict(baseline) for _ in through_git(repo)] == [expected] * 3


def test_a_twin_that_was_always_there_is_not_a_move(repo, take, verdict):
    repo.commit("Start", {"a.py": SHOP, "b.py": PRICE})
    baseline = take("a.py#price")
    repo.commit("Drop one, touch the other", {"a.py": LABEL, "b.py": f"{PRICE}\nx = 1\n"})
    assert verdict(baseline) == "symbol_removed"


def test_twin_files_that_move_together_each_keep_their_own(repo, take, verdict):
    repo.commit("Start", {"one/shop.py": SHOP, "two/shop.py": SHOP})
    baseline = take("two/shop.py#price")
    repo.write({"one/shop.py": None, "two/shop.py": None})
    repo.commit("Move", {"src/one/shop.py": SHOP, "src/two/shop.py": SHOP})
    assert verdict(baseline) == "moved src/two/shop.py#price"


def test_a_renamed_class_offers_its_method(repo, take, verdict):
    source = "class Old:\n    def a(self):\n        pass\n\n    def b(self):\n        pass\n"
    repo.commit("Start", {"a.py": source})
    baseline = take("a.py#Old.b")
    repo.edit("a.py", "Old", "New")
    assert verdict(baseline) == "symbol_removed a.py#New.b"


@pytest.mark.parametrize(
    ("text", "reason"),
    [(SHOP, "moved"), (f"# Prices.\n{SHOP}", "moved"), (f"{SHOP}x = 1\n", "file_content_changed")],
)
def test_a_whole_file_is_followed(repo, take, verdict, text, reason):
    repo.commit("Start", {"app/shop.py": SHOP})
    baseline = take("app/shop.py")
    repo.write({"app/shop.py": None, "lib/till é.py": text})
    assert [verdict(baseline) for _ in through_git(repo)] == [f"{reason} lib/till é.py"] * 3


def test_a_directory_is_followed(repo, take, verdict):
    repo.commit("Start", {"app/prices.py": PRICE, "app/deep/labels.py": LABEL})
    baseline = take("app")
    (repo.root / "app").rename(repo.root / "shop")
    assert [verdict(baseline) for _ in through_git(repo)] == ["moved shop"] * 3


def test_code_that_was_never_committed_is_followed(repo, take, verdict):
    repo.write({"a.py": SHOP})
    baseline = take("a.py#price")
    repo.write({"a.py": LABEL, "b.py": PRICE})
    assert verdict(baseline) == "moved b.py#price"


def test_a_shallow_clone_follows_a_move_without_the_baselines_commit(repo, take, verdict, tmp_path):
    repo.commit("Start", {"a.py": SHOP})
    baseline = take("a.py#price")
    repo.commit("Split", {"a.py": None, "b.py": PRICE})
    assert verdict(baseline, where=repo.clone(tmp_path / "c", "--depth=1")) == "moved b.py#price"


CONFLICT = "<<<<<<< HEAD\n{}=======\n{}>>>>>>> topic\n"
MID_EDIT = {
    "an open bracket above": (f"broken = call(1,\n\n{SHOP}", "fresh"),
    "an open string above": (f'broken = """\n{SHOP}', "fresh"),
    "half a function below": (f"{PRICE}\n\ndef half(a,\n\n{LABEL}", "fresh"),
    "a conflict elsewhere": (f"{PRICE}\n\n" + CONFLICT.format(LABEL, "y = 1\n"), "fresh"),
    "a conflict above": (CONFLICT.format("y = (1,\n", "y = (2,\n") + f"3)\n{SHOP}", "fresh"),
    "an error inside": (SHOP.replace("(items, subtotal)", "(items,"), "file_content_changed"),
    "an error in its first line": (SHOP.replace("rate):", "rate"), "file_content_changed"),
    "half a line at its end": (f"{PRICE}    log(\n\n{LABEL}", "file_content_changed"),
    "a conflict inside": (
        SHOP.replace("    discount", CONFLICT.format("    a()\n", "    b()\n") + "    discount"),
        "file_content_changed",
    ),
}


@pytest.mark.parametrize(("text", "expected"), MID_EDIT.values(), ids=MID_EDIT)
def test_a_file_in_mid_edit(repo, verdict, baseline, text, expected):
    repo.write({"app/shop.py": text})
    assert verdict(baseline) == expected


def test_mid_edit_a_constant_still_counts(repo, take, verdict):
    source = "LIMIT = 3\n\nother = 1\n\n\ndef full(n):\n    return n > LIMIT\n"
    repo.commit("Start", {"a.py": source})
    baseline = take("a.py#full")
    repo.edit("a.py", "other = 1", 'other = """')
    assert verdict(baseline) == "fresh"
    repo.edit("a.py", "LIMIT = 3", "LIMIT = 30")
    assert verdict(baseline) == "file_content_changed"


@pytest.mark.parametrize("committed", [True, False], ids=["from the blob", "from the text"])
def test_an_upgrade_of_the_method_changes_no_verdict(repo, take, verdict, committed):
    source = "LIMIT = 3\n\n\nclass Box:\n    def full(self, n):\n        return n > LIMIT\n"
    repo.write({"a.py": source})
    if committed:
        repo.commit()
    baseline = take("a.py#Box.full") | {"method": "an older one", "fingerprint": "0" * 16}
    repo.write({"a.py": "import os\n" + source.replace("n > LIMIT", "n>LIMIT  # Strictly.")})
    assert verdict(baseline) == "fresh"
    repo.edit("a.py", "n>LIMIT", "n>=LIMIT")
    assert verdict(baseline) == "file_content_changed"


def test_line_ends_of_a_checkout_do_not_count(repo, verdict, baseline):
    repo.write({"app/shop.py": SHOP.replace("\n", "\r\n")})
    assert verdict(baseline) == "fresh"


def test_ids_from_a_shared_ledger_never_become_options(repo, take, verdict):
    repo.commit("Start", {"a.py": SHOP})
    odd = "--output=written"
    baseline = take("a.py#price") | {"commit": odd, "blob": odd, "branch": odd}
    repo.commit("Remove it", {"a.py": None})
    assert verdict(baseline) == "file_deleted"
    assert not (repo.root / "written").exists()
