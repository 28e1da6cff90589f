"""Checks that includes go one way: down the list of layers, and never in a circle within one.

usage: python tests/layers.py [SOURCE_FOLDER]
"""

import graphlib
import re
import sys
from itertools import pairwise
from pathlib import Path

# Each may include from itself and from those before it. The command sees only include/.
LAYERS = ["base", "io", "formats", "scores", "stats", "scan", "analysis", "result", "render", "api"]


def includes(root):
    """Yields each source file and a private header that it includes, both relative to the root."""
    for path in sorted(root.rglob("*")):
        if path.suffix not in (".c", ".cpp", ".h"):
            continue
        for name in re.findall(r'^\s*#\s*include\s*["<]([^">]+)', path.read_text(), re.MULTILINE):
            found = [place / name for place in (path.parent, root) if (place / name).is_file()]
            if found:
                yield path.relative_to(root), found[0].resolve().relative_to(root.resolve())


def may_include(source, header):
    own, other = source.parts[0], header.parts[0]
    return own == other or (own in LAYERS and other in LAYERS[: LAYERS.index(own)])


def circles(edges):
    """Yields circles, taking each out of the graph, until none is left."""
    edges = {(source, target) for source, target in edges if source != target}
    while True:
        sorter = graphlib.TopologicalSorter()
        for source, target in sorted(edges):
            sorter.add(target, source)
        try:
            sorter.prepare()
            return
        except graphlib.CycleError as error:
            edges -= set(pairwise(error.args[1]))
            circle = error.args[1][1:]
            first = circle.index(min(circle))
            yield circle[first:] + circle[: first + 1]


def faults(root):
    allowed = []
    for source, header in includes(root):
        if may_include(source, header):
            allowed.append((source, header))
        else:
            yield f"{source} includes {header}, which is not in a layer below it"
    # A module is a header with the source of the same name.
    modules = [(source.with_suffix(""), header.with_suffix("")) for source, header in allowed]
    # A layer's own files may both use its subfolders and serve them.
    folders = [(source.parent, header.parent) for source, header in allowed]
    subfolders = [pair for pair in folders if all(len(folder.parts) > 1 for folder in pair)]
    for graph in (modules, subfolders):
        for circle in circles(graph):
            yield "these include each other: " + " -> ".join(map(str, circle))


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1] if len(sys.argv) > 1 else "src"))) or 0)
