"""The scripts that earlytok is timed against, each written for one known layout.

`python -m analyses.benchmark.peers MODULE.FUNCTION PATH...` prints the part of earlytok's JSON that the
function computes. A module imports only the libraries that its peers need, since loading them is timed too.
"""

THREADS = 2
WINDOW = 2048
HORIZON = 512
