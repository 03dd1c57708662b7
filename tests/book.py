"""Re-execute the chapters and sync their twins: python tests/book.py [--from py|ipynb] [NN ...]

A chapter and its twin must agree, unless --from says which of them holds the edit.
"""

import argparse
import sys
import time
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parent.parent
BOOK = ROOT / "notebooks"
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def chapter_names():
    return sorted({path.stem for path in [*BOOK.glob("[0-9]*.ipynb"), *BOOK.glob("py/*.py")]})


def paths(name):
    return {"ipynb": BOOK / f"{name}.ipynb", "py": BOOK / "py" / f"{name}.py"}


def cells(path):
    """What a chapter and its twin must share."""
    read = jupytext.read(path).cells
    return [(cell.cell_type, cell.source, cell.metadata.get("tags", [])) for cell in read]


def execute(notebook):
    client = NotebookClient(
        notebook, kernel_name="python3", record_timing=False, coalesce_streams=True
    )
    client.execute(cwd=BOOK)


def rebuild(name, source):
    notebook = nbformat.v4.new_notebook()
    for place, (kind, text, tags) in enumerate(cells(paths(name)[source])):
        new_cell = getattr(nbformat.v4, f"new_{kind}_cell")
        notebook.cells.append(
            new_cell(text, id=f"c{place}", metadata={"tags": tags} if tags else {})
        )
    execute(notebook)
    # Without a kernel a widget view is only an error message; the picture beside it remains.
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    nbformat.write(notebook, paths(name)["ipynb"])
    notebook.metadata = {"jupytext": {"notebook_metadata_filter": "-all"}}
    jupytext.write(notebook, paths(name)["py"], fmt="py:percent")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", nargs="*", help="chapters, such as 03 (default: all)")
    parser.add_argument("--from", dest="source", choices=["py", "ipynb"])
    arguments = parser.parse_args()
    names = [n for n in chapter_names() if n.startswith(tuple(arguments.numbers or [""]))]
    if not names:
        sys.exit(f"No chapter starts with {' or '.join(arguments.numbers)}")
    sources = {}
    for name in names:
        present = {kind: cells(path) for kind, path in paths(name).items() if path.exists()}
        if not arguments.source and len(present) == 2 and present["py"] != present["ipynb"]:
            sys.exit(f"{name} and its twin differ. Say which to keep: --from py or --from ipynb")
        sources[name] = arguments.source if arguments.source in present else next(iter(present))
    for name, source in sources.items():
        started = time.perf_counter()
        rebuild(name, source)
        print(f"{name}: {time.perf_counter() - started:.0f} s", flush=True)


if __name__ == "__main__":
    main()
