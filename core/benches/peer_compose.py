"""Prints the microseconds that tensor-layouts' `compose` takes for one of the pairs in a file of vectors."""

import ast
import contextlib
import json
import sys
import time
from pathlib import Path

from tensor_layouts import Layout, compose

ROUNDS = 10


def layout(text: str) -> Layout:
    shape, stride = (ast.literal_eval(part.replace(")", ",)")) for part in text.split(":"))
    return Layout(shape, stride)


def main() -> None:
    calls = [json.loads(line)["expr"] for line in Path(sys.argv[1]).read_text().splitlines()]
    pairs = [[layout(text) for text in call.removeprefix("composition(")[:-1].split(", ")] for call in calls]
    times = []
    for _ in range(ROUNDS):
        # Processor time, so that other work on the machine does not count against it.
        start = time.process_time()
        for outer, inner in pairs:
            with contextlib.suppress(ValueError):
                compose(outer, inner)
        times.append(time.process_time() - start)
    print(min(times) * 1e6 / len(pairs))


if __name__ == "__main__":
    main()
