"""While the browser opens, the server loads the libraries and compiled code that the pages will need.

Nothing that it computes is kept. It works only while no page is being drawn, so that it delays none, and
so that no library is ever imported from two threads at once.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

_turn = threading.Condition()
_pages_drawing: set[int] = set()


def start() -> None:
    """Begin, on a thread of its own."""
    threading.Thread(target=_work, daemon=True).start()


@contextmanager
def paused() -> Iterator[None]:
    """Hold the work back while a page is drawn."""
    with _turn:
        _pages_drawing.add(threading.get_ident())
    try:
        yield
    finally:
        with _turn:
            _pages_drawing.discard(threading.get_ident())
            _turn.notify()


def _work() -> None:
    steps, more = _steps(), True
    while more:
        with _turn:
            _turn.wait_for(lambda: not _pages_drawing)
            more = next(steps, False)
        time.sleep(0.002)  # lets a waiting page take its turn


def _steps() -> Iterator[bool]:
    """Short pieces of work, those of the first pages first."""
    for module in (
        "pandas",
        "PIL.Image",
        "pages.common.shell",
        "pages.common.widgets",
        "pages.common.protocol",
    ):
        import_module(module)
        yield True
    import cellparts

    from .workspace import DEMO, DEMO_PROTOCOL

    samples = cellparts.read_samples(DEMO.sources("samples"), sheet=DEMO.sources("sheet")[0])
    yield True
    result = cellparts.deconvolve(samples.take(samples.sheet.index[::4]), DEMO_PROTOCOL.panel_name)
    yield True
    cellparts.plot.composition(result).to_json()
    yield True
    cellparts.plot.group_values(cellparts.compare_groups(result, "malignant")).to_json()
    yield True
    for method in ("rpc", "cbs", "nnls"):
        cellparts.deconvolve(samples.take(samples.sheet.index[:2]), result.panel, method)
        yield True
    for name in dir(cellparts):
        getattr(cellparts, name)
        yield True
    for module in ("scipy.cluster.hierarchy", "scipy.spatial", "plotly.colors"):
        import_module(module)
        yield True
    cellparts.purity(samples.take(samples.sheet.index[::4]))
    yield True
    cellparts.benchmark(method="rpc", mixtures=20)
