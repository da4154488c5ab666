import os
import stat
import subprocess
import sys

import pytest

from trocar import TrocarError
from trocar.media.owned import clear_work_folders, discard, filling, output, work_folder

WRITER = """
import pathlib, sys
from trocar.media import owned
with getattr(owned, sys.argv[1])(pathlib.Path(sys.argv[2])) as scratch:
    (scratch / "a.jpg" if scratch.is_dir() else scratch).write_text("a patient")
    print(flush=True)
    input()
"""


def write(path, text):
    with output(path) as scratch:
        scratch.write_text(text)


def writer(kind, path):
    """Another process, in the middle of its block."""
    process = subprocess.Popen(
        [sys.executable, "-c", WRITER, kind, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    process.stdout.readline()
    return process


def contents(folder):
    return {file.read_text() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("name", ["found.csv", "n" * 251 + ".csv"], ids=["short", "longest"])
def test_an_earlier_output_is_replaced(tmp_path, name):
    write(tmp_path / name, "first")
    write(tmp_path / name, "second")
    assert (tmp_path / name).read_text() == "second"


@pytest.mark.parametrize("edited", [False, True])
def test_a_persons_file_or_edit_is_neither_replaced_nor_discarded(tmp_path, edited):
    if edited:
        write(tmp_path / "a.csv", "ours")
    (tmp_path / "a.csv").write_text("mine")
    with pytest.raises(TrocarError, match=r"a\.csv is already there"):
        write(tmp_path / "a.csv", "ours")
    discard(tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "mine"


def test_a_file_that_appears_meanwhile_stays(tmp_path):
    with pytest.raises(TrocarError, match="already there"), output(tmp_path / "a.csv"):
        (tmp_path / "a.csv").write_text("mine")
    assert os.listdir(tmp_path) == ["a.csv"]  # noqa: PTH208


def test_an_empty_file_as_mktemp_makes_is_filled(tmp_path):
    (tmp_path / "a.csv").touch()
    write(tmp_path / "a.csv", "ours")
    assert (tmp_path / "a.csv").read_text() == "ours"


def test_a_report_without_its_receipt_is_replaced(tmp_path):
    (tmp_path / "a.html").write_text("<!doctype html>\n<title>Model 1 · Trocar evaluation</title>", "utf-8")
    write(tmp_path / "a.html", "ours")
    assert (tmp_path / "a.html").read_text() == "ours"


def test_a_killed_output_is_cleared_and_a_running_one_is_not(tmp_path):
    with writer("output", tmp_path / "a.mp4") as process:
        write(tmp_path / "b.csv", "ours")
        assert "a patient" in contents(tmp_path)
        process.kill()
    write(tmp_path / "b.csv", "ours")
    assert "a patient" not in contents(tmp_path)


def test_a_killed_export_can_be_run_again(tmp_path):
    with writer("filling", tmp_path) as process:
        with pytest.raises(TrocarError, match="not empty"), filling(tmp_path):
            pass
        process.kill()
    with filling(tmp_path) as scratch:
        (scratch / "images").mkdir()
        write(scratch / "images" / "b.txt", "ours")
    assert [path.name for path in tmp_path.rglob("*")] == ["images", "b.txt"]


def test_the_records_of_what_is_gone_block_nothing_and_go_in_time(tmp_path):
    for name in ("kept.csv", "gone.csv"):
        write(tmp_path / name, "ours")
    (tmp_path / "gone.csv").unlink()
    (tmp_path / ".trocar-scratch-0.lock").touch()
    for file in tmp_path.iterdir():
        os.utime(file, (0, 0))
    write(tmp_path / "kept.csv", "again")
    assert len([*tmp_path.glob(".trocar-*")]) == 1
    (tmp_path / "kept.csv").unlink()
    with filling(tmp_path) as scratch:
        (scratch / "a.txt").touch()
    assert (tmp_path / "a.txt").exists()


def test_files_in_a_work_folder_need_no_receipts(tmp_path):
    for text in ("first", "second"):
        write(work_folder(tmp_path / "0a1b") / "labels" / "1.txt", text)
    assert contents(tmp_path / "0a1b" / "labels") == {"second"}


def test_only_work_folders_are_cleared(tmp_path):
    (work_folder(tmp_path / "unfinished" / "0a1b") / "checkpoint").write_text("ours")
    (tmp_path / "unfinished" / "cases").mkdir()
    (tmp_path / "unfinished" / "cases" / "case9.mp4").write_text("mine")
    clear_work_folders(tmp_path / "unfinished")
    assert contents(tmp_path) == {"mine"}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no umask")
def test_outputs_have_the_usual_permissions(tmp_path):
    (tmp_path / "usual").mkdir()
    with filling(tmp_path / "export") as scratch:
        assert stat.S_IMODE(scratch.stat().st_mode) == stat.S_IMODE((tmp_path / "usual").stat().st_mode)
