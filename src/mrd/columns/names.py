"""What a column's name says of its values."""

import re

_SUBJECTS = (
    "patient|subject|subj|participant|respondent|person|individual|user|customer|client|member|"
    "student|pupil|employee|player|driver|donor|author|speaker|animal|mouse|rat|household|account|"
    "session|device|name|surname|e ?mail|phone|address|street"
)
_IDS = "id|[pusc]id|uuid|guid|key|identifier"
_NUMBERINGS = "no|nr|num|number|ref|^index|idx|serial|row|order|invoice|ticket|mrn|ssn"
_CODES = f"{_IDS}|code|zip|zipcode|postcode|sku"
_DATES = "date|datetime|timestamp|ts|at"
_PERIODS = "day|week|month|mnth|quarter|year|yr|period"


def _ends_in(words: str, name: str) -> bool:
    """So that patientId, patient_id and `Patient ID` are one name."""
    spaced = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().casefold()
    is_a_phrase = re.search(r"\b(per|of|by|a) ", spaced)  # such as "cost per user"
    return not is_a_phrase and bool(re.fullmatch(f"(.* )?({words})", spaced))


def is_a_subject(name: str) -> bool:
    """`name` counts only by itself or after a subject, since a shop's name is a category."""
    is_of_a_thing = _ends_in(r"\w+ name", name) and not _ends_in("(first|last|full) name", name)
    ending = f"({_SUBJECTS}) ?({_IDS}|{_NUMBERINGS}|code|name)"
    return _ends_in(ending, name) or (_ends_in(_SUBJECTS, name) and not is_of_a_thing)


def is_an_id(name: str) -> bool:
    return is_a_subject(name) or _ends_in(f"{_IDS}|({_NUMBERINGS})(id)?|id .*", name)


def is_a_code(name: str) -> bool:
    """Whether whole numbers under this name are never amounts."""
    return _ends_in(f"{_CODES}|({_SUBJECTS}) ?id", name)


def is_a_date(name: str) -> bool:
    return _ends_in(f"{_DATES}|^date .*", name)


def is_a_period(name: str) -> bool:
    return _ends_in(f"{_DATES}|{_PERIODS}", name)


def is_a_clock(name: str) -> bool:
    return _ends_in("time|t|step|frame|created|updated|modified|when", name) or is_a_period(name)
