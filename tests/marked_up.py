"""A report on dumps whose run, document and group names are markup in every output language."""

import h5py
from example_dumps import MODEL_GAIN, write_windows

BASELINE = '=1+1 <script>alert(1)</script> & "x" | *b* [l](http://a.example) $5 50% \\input{x} 模型'
CANDIDATE = "</title></svg><img src=x onerror=alert(2)> `c` ~~d~~ #1 a_b ^ www.example.org me@example.org"
DOCUMENT = "@<b>doc</b>]]>\x1b[2J"
SHOWN_DOCUMENT = DOCUMENT.replace("\x1b", "\\x1b")
DUMPS = (f"base.h5,name={BASELINE}", f"cand.h5,name={CANDIDATE}", "cand_sliding.h5")


def write_marked_up(folder):
    runs = {"base": (64, 64, MODEL_GAIN), "worse": (64, 64, 1), "cand": (512, 512), "cand_sliding": (64, 8)}
    for name, protocol in runs.items():
        write_windows(folder / f"{name}.h5", *protocol)
        with h5py.File(folder / f"{name}.h5", "r+") as file:
            numbers = file.pop("doc")[:]
            file["doc"] = [f"{DOCUMENT}{number:02}" for number in numbers]
            file["group"] = [f"{DOCUMENT}{number % 2}" for number in numbers]
