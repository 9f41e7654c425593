"""What a page shows when it cannot go on: a message, a question, or the offer of a download."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

import streamlit as st

from cellparts.core.io import catalogue
from cellparts.core.model import CellpartsError, ChoiceError

from .cache import Value, content_key, progress_bar
from .text import plain
from .workspace import workspace


class _OpenQuestionError(CellpartsError):
    """A question from the library, with the way to keep its answer."""

    def __init__(self, asked: ChoiceError, keep: Callable[[str, str], None]) -> None:
        super().__init__(asked.question)
        self.asked, self.keep = asked, keep


@contextmanager
def errors_shown() -> Iterator[None]:
    """Show what stopped the block, and skip the rest of it. Fragments need their own."""
    try:
        yield
    except _OpenQuestionError as question:
        _ask(question.asked, question.keep)
    except catalogue.NotFetchedError as error:
        fetched(error.name, key=f"needed {_place()}")
    except CellpartsError as error:
        st.error(plain(error), icon=":material/error:")


@contextmanager
def asking(keep: Callable[[str, str], None]) -> Iterator[None]:
    """Put any question that the block raises to the user. ``keep`` takes its argument and their choice."""
    try:
        yield
    except ChoiceError as error:
        raise _OpenQuestionError(error, keep) from error


def answered(
    slot: str, read: Callable[..., Value], *files: object, **stated: object
) -> tuple[Value, dict[str, str]]:
    """What ``read`` makes of the files, and the user's replies to the questions that it had about them."""
    answers = workspace().answers.setdefault((slot, content_key(files)), {})
    show_answers(answers.values(), slot, answers.clear)
    with asking(answers.__setitem__):
        return read(*files, **stated | answers), answers


def show_answers(answers: Collection[str], key: str, forget: Callable[[], None]) -> None:
    """The user's replies, if there are any, with a way to be asked again."""
    if answers:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(plain(f"Your answer: {', '.join(answers)}."), width="content")
            st.button("Change", key=f"change {key}", type="tertiary", on_click=forget)


def fetched(name: str, *, key: str = "", why: str = "") -> bool:
    """Whether a catalogue entry can be used. Until it can, this draws its licence and a download button."""
    entry = catalogue.entry(name)
    if entry.fetched:
        return True
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            heading = plain(why or f"This needs one download: {entry.title}")
            st.markdown(
                f"**{heading}**  \n{plain(f'{entry.terms[0].upper()}{entry.terms[1:]}.')}", width="stretch"
            )
            asked = st.button("Download", f"fetch {key} {name}", type="primary", icon=":material/download:")
        st.caption(plain(f"Fetched once from {catalogue.download_base()}. None of your data is sent."))
        if asked:
            with errors_shown():
                with progress_bar("Downloading") as progress:
                    catalogue.fetch(name, progress=progress)
                workspace().cache.pop("panel list", None)
                st.rerun()
    return False


def _ask(asked: ChoiceError, keep: Callable[[str, str], None]) -> None:
    key = f"question {asked.argument} {_place()}"
    with st.container(border=True):
        st.markdown(f":material/help: **{plain(asked.question)}**")
        st.selectbox(
            "Your answer",
            asked.choices,
            None,
            lambda choice: asked.labels.get(choice, choice),
            key,
            placeholder="Choose one",
            on_change=lambda: keep(asked.argument, st.session_state.pop(key)),
        )


def _place() -> int:
    """A number for each problem on the page, so that one that stops two blocks can be drawn twice."""
    st.session_state["problems drawn"] = st.session_state.get("problems drawn", 0) + 1
    return st.session_state["problems drawn"]
