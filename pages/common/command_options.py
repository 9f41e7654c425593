"""Settings as the words of a command."""

from collections.abc import Mapping


def option_words(options: Mapping[str, object]) -> list[object]:
    """Keyword arguments as command-line words: ``{"per_pair": 50}`` is ``--per-pair 50``."""
    words: list[object] = []
    for name, value in options.items():
        flag = "--cell-type" if name == "cell_types" else f"--{name.replace('_', '-')}"
        if isinstance(value, Mapping):
            value = tuple(f"{key}={meaning}" for key, meaning in value.items())
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            words += [
                word for one in (value if isinstance(value, tuple) else [value]) for word in (flag, one)
            ]
    return words
