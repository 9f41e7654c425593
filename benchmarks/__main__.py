"""``python -m benchmarks [TOPIC]...`` measures each speed module and prints one Markdown table."""

import pkgutil
import sys
from importlib import import_module
from pathlib import Path

from .harness import Row, scratch_folder


def seconds(value: float | None) -> str:
    return "" if value is None else f"{value:.3g} s" if value < 1000 else f"{value:,.0f} s"


def ours(row: Row, value: float | None) -> str:
    if value is None or row.theirs is None:
        return seconds(value)
    ratio = row.theirs / value
    return f"{seconds(value)} (**{ratio:,.{0 if ratio >= 10 else 1}f}×**)"


found = [info.name for info in pkgutil.iter_modules([str(Path(__file__).parent)])]
topics = sys.argv[1:] or [name.removeprefix("speed_") for name in found if name.startswith("speed_")]
print("| Job | Against | Theirs | One core | All cores | Peak memory |\n" + "|---" * 6 + "|")
for topic in topics:
    module = import_module(f".speed_{topic}", __package__)
    with scratch_folder():
        for row in module.measure():
            memory = f"{row.memory_mb:,.0f} MB" if row.memory_mb else ""
            times = seconds(row.theirs), ours(row, row.one_core), ours(row, row.all_cores)
            print("| " + " | ".join([row.job, row.against, *times, memory]) + " |", flush=True)
