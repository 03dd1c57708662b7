"""`dpmmlit lab`: put the book in a working folder and open it."""

import argparse
import shutil
import sys
import tomllib
from pathlib import Path

FIRST_CHAPTER = "01-start-here.ipynb"
DEFAULT_FOLDER = "dpmmlit-notebooks"


def _shipped_book() -> Path:
    package = Path(__file__).resolve().parent
    inside = package / "notebooks"
    return inside if inside.is_dir() else package.parent / "notebooks"  # an editable install


def _book_of_clone() -> Path | None:
    for folder in (Path.cwd(), *Path.cwd().parents):
        project = folder / "pyproject.toml"
        if project.is_file() and (folder / "notebooks" / FIRST_CHAPTER).is_file():
            settings = tomllib.loads(project.read_text(encoding="utf-8"))
            if settings.get("project", {}).get("name") == "dpmmlit":
                return folder / "notebooks"
    return None


def _copy_book(folder: Path) -> None:
    """Copy what the folder lacks, and leave every file that it has."""
    book, copied, differing = _shipped_book(), 0, []
    for source in sorted([*book.glob("*.ipynb"), *book.glob("manual/*")]):
        target = folder / source.relative_to(book)
        if not source.is_file():
            continue
        if not (target.exists() or target.is_symlink()):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
            copied += 1
        elif target.is_file() and target.read_bytes() != source.read_bytes():
            differing.append(target.name)
    print(f"Copied {copied} files into {folder}")
    if differing:
        print(f"Kept your own {', '.join(differing)}. Delete one to get a fresh copy.")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="dpmmlit", description="The dpmmlit book.")
    lab = parser.add_subparsers(dest="command", required=True).add_parser(
        "lab",
        help="open the book in JupyterLab",
        epilog="Other options go to JupyterLab; write them as --no-browser or --port=8890.",
        allow_abbrev=False,
    )
    lab.add_argument(
        "folder",
        nargs="?",
        type=Path,
        help=f"where to copy the book (default: notebooks/ in a clone, else ./{DEFAULT_FOLDER})",
    )
    lab.add_argument("--copy-only", action="store_true", help="stop before launching")
    arguments, lab_options = parser.parse_known_args(argv)
    if arguments.copy_only and lab_options:
        lab.error(f"unrecognized arguments: {' '.join(lab_options)}")

    folder = None if arguments.folder else _book_of_clone()
    if folder:
        print(f"Using the clone's own {folder}")
    else:
        folder = (arguments.folder or Path(DEFAULT_FOLDER)).expanduser().resolve()
        try:
            _copy_book(folder)
        except OSError as error:
            sys.exit(f"dpmmlit: cannot copy the book into {folder}: {error.strerror}")
    if not arguments.copy_only:
        from jupyterlab.labapp import LabApp  # slow to import, and --copy-only does without

        opening = [
            f"--ServerApp.root_dir={folder}",
            f"--LabApp.default_url=/lab/tree/{FIRST_CHAPTER}",
        ]
        # In a container the only user is often root.
        LabApp.launch_instance([*opening, "--ServerApp.allow_root=True", *lab_options])


if __name__ == "__main__":
    main()
