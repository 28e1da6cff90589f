import json
import sys
from importlib import import_module

module, function = sys.argv[1].split(".")
answer = getattr(import_module(f"{__package__}.{module}"), function)(*sys.argv[2:])
print(json.dumps(answer, default=lambda number: number.item()))
