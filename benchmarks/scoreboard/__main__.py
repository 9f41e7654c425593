"""Score every method on the real sets, and print the tables of docs/scoreboard.md."""

import argparse
import sys
from pathlib import Path

import pandas as pd

from .protocols import ours, published
from .run import score_set
from .split import REPORTING, SIMULATED, TUNING
from .tables import tables

GROUPS = {"tuning": TUNING, "reporting": REPORTING, "simulated": SIMULATED}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scoreboard", description=__doc__)
    parser.add_argument("sets", nargs="*", help=f"sets by name, or {', '.join(GROUPS)}; by default all")
    parser.add_argument("--csv", type=Path, help="write every protocol's figures here")
    arguments = parser.parse_args()
    names = [name for word in arguments.sets or GROUPS for name in GROUPS.get(word, [word])]
    if unknown := set(names).difference(*GROUPS.values()):
        parser.error(f"no set is called {', '.join(sorted(unknown))}")
    parts = []
    for name in names:
        print(f"Scoring {name}", file=sys.stderr)
        parts += [score_set(name, ours), score_set(name, published)]
    scores = pd.concat(parts)
    scores["group"] = scores["set"].map({name: group for group, sets in GROUPS.items() for name in sets})
    if arguments.csv:
        scores.to_csv(arguments.csv, index=False)
    print("\n\n".join(tables(scores)))


if __name__ == "__main__":
    main()
