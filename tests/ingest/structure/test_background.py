import sys

import pytest

from greplica_git.ingest.structure import structure_process

FILES = ["cart/basket.py", "cart/price.py"]


def components():
    with structure_process.structure_deriver(10_000) as derive:
        return [component["name"] for component in derive(FILES, []).components]


def test_a_second_process_does_the_work(monkeypatch):
    monkeypatch.setattr(structure_process, "_derive", None)
    assert components() == ["cart"]


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
@pytest.mark.parametrize(("name", "started"), [("python3", True), ("editor", False)])
def test_a_failed_process_is_made_up_for_and_a_host_program_is_not_started(
    monkeypatch, tmp_path, name, started
):
    program = tmp_path / name
    program.write_text('#!/bin/sh\ntouch "$0.ran"\nexit 1\n')
    program.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(program))
    assert components() == ["cart"]
    assert (tmp_path / f"{name}.ran").exists() == started
