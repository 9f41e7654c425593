"""What the names of a sheet's columns, and the values of its events, say about survival.

A column is chosen unasked only if every word of its name is understood. So "OS_MONTHS" and
"days_to_death" are times of overall survival, and "days_to_surgery" and "age_at_death" are not.
"""

import re

from .columns import words_of

OVERALL, UNSTATED = "overall survival", "survival"
ENDPOINT_WORDS = {
    "disease-specific survival": r"dss|b?css|(disease|cancer|cause) specific",
    "progression-free interval": r"pfi|progression free interval",
    "progression-free survival": r"pfs|progress(ion|ed)?( free)?",
    "disease-free interval": r"dfi|disease free interval",
    "disease-free survival": r"dfs|disease free",
    "relapse-free survival": r"rfs|(relapsed?|recurrence|recurred)( free)?",
    "event-free survival": r"efs|event free",
    "metastasis-free survival": r"d?mfs|(distant )?metastasis( free)?",
    "time to a new tumour": r"new tumou?r event( after initial treatment| dx)?",
    OVERALL: r"os|overall|death|dead|died|deceased|vital|alive|living",
}
_LAST_FOLLOW_UP = r"last (known )?(follow ?up|fu|fup|contact|alive|seen|visit)|follow ?up|fu"
_UNITS = {
    1.0: r"days?|d",
    7.0: r"weeks?|wks?",
    365.25 / 12: r"months?|mos?|mths?|m",
    365.25: r"years?|yrs?|y",
}
"""By its length in days, the words for a unit of time."""
_TIME_WORDS = r"time|futime|duration|length|delay|interval|date|days?|weeks|wks|months?|mos?|mths|years|yrs?"
EVENT_WORDS = r"events?|status|fustat|cens(or(ed|ing)?)?|cnsr|outcome|ind(icator)?"
_FILLER = (
    r"surv(ival)?|to|of|or|in|at|is|before|until|(from|since) diagnosis|(from )?any cause|patient s|patient"
    r"|donor|ch1|[dmyte]|0|1|yes|no"
)
_GDC_TABLE = r"(demographic|diagnoses|follow.ups)"
_RECOUNT_TABLE = r"(tcga\.)?(gdc_cases\.|cgc_case_)"
_HAPPENED = r"1( 0)?|y|yes|true|dead|death|died|deceased|dod|event|(relaps|progress|recurr)\w*( progressed)?"
_CENSORED = (
    r"0( 0)?|n|no|false|alive( .*disease)?|living|censored|ned|awd|not? \w+|\w+ ?free|lost( to .+)?|ltfu"
)
_ANY_DEATH = r"(dead|death|died|deceased) .+|doc"


def name_words(name: str) -> str:
    """The words of a column's name, without that of the portal's table which it comes from."""
    tables = rf"^({_RECOUNT_TABLE})?({_GDC_TABLE}\.)?|\.{_GDC_TABLE}$"
    return words_of(re.sub(tables, "", name, flags=re.IGNORECASE))


def days_in_unit(name: str) -> float | None:
    """The length of the unit of time that a column's name states, if it does."""
    return next(
        (days for days, word in _UNITS.items() if re.search(rf"\b({word})\b", name_words(name))), None
    )


def endpoint_named(name: str) -> str | None:
    """The endpoint that a column's name speaks of; None if any of its words is about something else."""
    words, kind = re.sub(rf"\b({_LAST_FOLLOW_UP})\b", "", name_words(name)), UNSTATED
    for endpoint, pattern in ENDPOINT_WORDS.items():
        words, found = re.subn(rf"\b({pattern})\b", "", words)
        kind = endpoint if found and kind == UNSTATED else kind
    rest = re.sub(rf"\b({_TIME_WORDS}|{EVENT_WORDS}|{_FILLER})\b", "", words)
    return None if rest.strip() else kind


def is_last_follow_up(name: str) -> bool:
    """Whether a column is called the time of the last follow-up."""
    return (
        endpoint_named(name) == UNSTATED
        and re.search(rf"\b({_LAST_FOLLOW_UP})\b", name_words(name)) is not None
    )


def event_meaning(value: object, endpoint: str = UNSTATED) -> bool | None:
    """True for a value such as "1:DECEASED", False for one such as "Alive", and None if it is not plain.

    A death with its cause, such as "Died of other causes", is plain only for overall survival.
    """
    words = words_of(value)
    if endpoint == OVERALL and re.fullmatch(_ANY_DEATH, words):
        return True
    if coded := re.fullmatch(r"([01]) (\D.*)", words):
        # The digit decides cBioPortal's "0:ALIVE OR DEAD TUMOR FREE", but not against plain words.
        happened = coded[1] == "1"
        return happened if event_meaning(coded[2]) in (None, happened) else None
    return True if re.fullmatch(_HAPPENED, words) else False if re.fullmatch(_CENSORED, words) else None
