"""One exception family. A message names the file, the offending value and the remedy."""

from collections.abc import Iterable, Mapping


class CellpartsError(Exception):
    """Anything that the user can put right. The CLI exits 2 with the message; pages show it."""


class InputError(CellpartsError, ValueError):
    """A file, table or setting cannot be used as given."""


class OverlapError(InputError):
    """The samples and the panel share too few features."""


class LimitError(InputError):
    """The input is past a stated size limit."""


class ChoiceError(InputError):
    """The input can be read in several ways that change the result, so the user must say which is meant.

    Attributes:
        question: what is unclear, in whole sentences that name no flag and no control.
        argument: the keyword argument that settles it, such as "scale" or "label_column".
        choices: the values that the argument can take here.
        labels: plain words for those choices that do not explain themselves.
    """

    def __init__(
        self, question: str, argument: str, choices: Iterable[str], labels: Mapping[str, str] | None = None
    ) -> None:
        self.question, self.argument = question, argument
        self.choices, self.labels = list(choices), dict(labels or {})
        super().__init__(question, argument, self.choices, self.labels)

    @property
    def flag(self) -> str:
        """The argument as the command line spells it."""
        return "--" + self.argument.replace("_", "-")

    def message(self, setting: str) -> str:
        """The question and its choices, for an interface that calls the argument ``setting``."""
        shown = [f"{it} ({self.labels[it]})" if it in self.labels else it for it in self.choices[:30]]
        more = f" and {len(self.choices) - 30:,} more" if len(self.choices) > 30 else ""
        return f"{self.question} Set {setting} to one of: {', '.join(shown)}{more}."

    def __str__(self) -> str:
        return self.message(f"'{self.argument}'")
