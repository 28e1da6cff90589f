"""The program earlytok-arrow, which pip would install, for a command that was only built."""

import sys
from pathlib import Path

PACKAGES = Path(__file__).resolve().parents[2] / "src" / "python"


def write_arrow_program(folder: Path, command: Path) -> None:
    """The folder must then be put on PATH."""
    library = command.resolve().parent / "python" / "libearlytok.so"
    program = folder / "earlytok-arrow"
    program.write_text(
        f"#!{sys.executable}\n"
        "import os, sys\n"
        f"os.environ['EARLYTOK_LIBRARY'] = {str(library)!r}\n"
        f"sys.path.insert(0, {str(PACKAGES)!r})\n"
        "from earlytok.arrow_command import main\n"
        "main()\n"
    )
    program.chmod(0o755)
