import book
import pytest
from jupyterlab.labapp import LabApp

from dpmmlit.__main__ import FIRST_CHAPTER, main


@pytest.fixture
def launches(monkeypatch):
    calls = []
    monkeypatch.setattr(LabApp, "launch_instance", calls.append)
    return calls


def test_copy_keeps_edits_and_restores_what_is_missing(tmp_path, capsys, launches):
    main(["lab", str(tmp_path), "--copy-only"])
    assert sorted(path.stem for path in tmp_path.glob("*.ipynb")) == book.chapter_names()
    (tmp_path / FIRST_CHAPTER).write_text("mine")
    (tmp_path / "02-the-model.ipynb").unlink()
    main(["lab", str(tmp_path), "--copy-only"])
    assert (tmp_path / FIRST_CHAPTER).read_text() == "mine"
    assert (tmp_path / "02-the-model.ipynb").exists() and not launches
    assert f"Kept your own {FIRST_CHAPTER}" in capsys.readouterr().out


def test_a_clone_opens_its_own_notebooks(monkeypatch, launches):
    monkeypatch.chdir(book.ROOT / "tests")
    main(["lab", "--no-browser"])
    assert {f"--ServerApp.root_dir={book.BOOK}", "--no-browser"} <= set(launches[0])


def test_elsewhere_the_book_gets_a_folder(tmp_path, monkeypatch, launches):
    monkeypatch.chdir(tmp_path)
    main(["lab"])
    assert (tmp_path / "dpmmlit-notebooks" / FIRST_CHAPTER).exists() and len(launches) == 1


def test_a_file_in_the_way_is_reported(tmp_path):
    (tmp_path / "taken").write_text("")
    with pytest.raises(SystemExit, match="cannot copy the book"):
        main(["lab", str(tmp_path / "taken"), "--copy-only"])
