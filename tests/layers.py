"""Checks that includes go one way: down the list of layers, and never in a circle within one.

usage: python tests/layers.py [SOURCE_FOLDER]
"""

import graphlib
import re
import sys
from pathlib import Path

# Each may include from itself and from those before it. The command sees only include/.
LAYERS = ["base", "io", "formats", "scores", "stats", "scan", "analysis", "result", "render", "api"]


def includes(root):
    """Yields each source file and a private header that it includes, both relative to the root."""
    for path in sorted(root.rglob("*")):
        if path.suffix in (".c", ".cpp", ".h"):
            for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
                header = path.parent / name if (path.parent / name).exists() else root / name
                yield path.relative_to(root), header.resolve().relative_to(root.resolve())


def may_include(source, header):
    own, other = source.parts[0], header.parts[0]
    return own == other or (own in LAYERS and other in LAYERS[: LAYERS.index(own)])


def find_circle(edges):
    sorter = graphlib.TopologicalSorter()
    for source, target in edges:
        if source != target:
            sorter.add(source, target)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return None


def faults(root):
    edges = list(includes(root))
    for source, header in edges:
        if not may_include(source, header):
            yield f"{source} includes {header}, which is not in a layer below it"
    # A module is a header with the source of the same name.
    modules = [(source.with_suffix(""), header.with_suffix("")) for source, header in edges]
    folders = [(source.parent, header.parent) for source, header in edges]
    subfolders = [pair for pair in folders if all(len(folder.parts) > 1 for folder in pair)]
    for graph in (modules, subfolders):
        if circle := find_circle(graph):
            yield "these include each other: " + " -> ".join(map(str, circle))


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1] if len(sys.argv) > 1 else "src"))) or 0)
