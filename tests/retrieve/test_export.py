import re
import shutil

import pytest

from greplica_git import GreplicaError
from tests.repos import claim, proposal


def read(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in paths}


def test_every_page_is_reached_from_the_index(shop, cli, tmp_path):
    assert cli("graph", "export", tmp_path / "out", "--json").json["pages"] == 13
    reached, waiting = set(), [tmp_path / "out/index.md"]
    while waiting:
        if (page := waiting.pop().resolve()) not in reached:
            reached.add(page)
            waiting += [page.parent / to for to in re.findall(r"\]\((.*?)\)", page.read_text())]
    assert len(reached) == 13


def test_the_same_graph_gives_the_same_bytes(repo, shop, tmp_path):
    shop.export(tmp_path / "first")
    repo.edit("billing/invoice.py", "+ 1", "+ 2")
    shop.audit()
    shop.rebuild()
    shop.export(tmp_path / "second")
    assert read(tmp_path / "first") == read(tmp_path / "second")


def test_any_id_has_a_safe_page_of_its_own(memory, tmp_path):
    names = ["../../up", "a/b", "a:b", "A:B", "CON", "index", "名前", "x" * 190]
    memory.apply(proposal(*(claim(name, text=f"Text {n}.") for n, name in enumerate(names))))
    memory.export(tmp_path / "out")
    pages = set(read(tmp_path / "out")) - {"index.md"}
    assert len(pages) == len(names)
    assert all(re.fullmatch(r"claims/[a-z0-9][a-z0-9-]{1,80}\.md", page) for page in pages)


def test_a_second_export_removes_only_its_own_pages(shop, tmp_path):
    out = tmp_path / "out"
    shop.export(out)
    (page,) = out.glob("claims/layout-*.md")
    shutil.copy(page, out / "claims/my-copy.md")
    (out / "notes.md").write_text("Mine.")
    before = read(out)
    shop.retire(["claim.layout"])
    assert shop.export(out)["removed"] == 1
    assert before.keys() - read(out).keys() == {f"claims/{page.name}"}
    assert page.name not in read(out)["index.md"]


def test_a_page_never_takes_the_place_of_a_users_file(shop, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "index.md").write_text("Mine.")
    for folder in (out, out / "index.md"):
        with pytest.raises(GreplicaError, match=r"index\.md is not from an export"):
            shop.export(folder)
    assert read(out) == {"index.md": "Mine."}


def test_a_linked_subfolder_is_not_written_through(shop, tmp_path):
    for name in ("out", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "out/claims").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(GreplicaError, match="claims is not from an export"):
        shop.export(tmp_path / "out")
    assert read(tmp_path / "elsewhere") == {}
