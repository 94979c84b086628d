from datetime import UTC, datetime

import pytest

from markets.domain.attributes import knowledge_cutoff_instant, read_attributes
from markets.domain.errors import Refused


def test_peoples_spellings_are_read_as_the_known_attributes():
    written = {"Organization": " Acme ", "cut-off": 2024, "Release Date": "2025-03-01T10:00Z", "cost": "$1.5", "B": 70}
    attributes = read_attributes(written)
    assert attributes == {
        "organisation": "Acme",
        "knowledge_cutoff": "2024",
        "release_date": "2025-03-01",
        "cost": 1.5,
        "B": "70",
    }
    assert read_attributes(attributes) == attributes


def test_a_correction_keeps_the_rest_and_an_empty_value_removes_one():
    earlier = {"organisation": "Acme", "cost": 1.0, "size": "small"}
    assert read_attributes({"cost": 0, "size": None}, earlier) == {"organisation": "Acme", "cost": 0}


@pytest.mark.parametrize(
    ("written", "day"), [("2024", (2024, 12, 31)), ("2024-02", (2024, 2, 29)), ("2024-02-03", (2024, 2, 3))]
)
def test_a_cutoff_is_the_end_of_its_day_month_or_year(written, day):
    assert knowledge_cutoff_instant({"knowledge_cutoff": written}) == datetime(*day, 23, 59, 59, 999999, tzinfo=UTC)
    assert knowledge_cutoff_instant({}) is None


@pytest.mark.parametrize(
    "written",
    [
        ["Acme"],
        {"cutoff": "2024-13"},
        {"cutoff": "0000"},
        {"release_date": "last May"},
        {"cost": -1},
        {"cost": "nan"},
        {"cost": True},
        {"notes": "x" * 201},
        {"notes": "a\0b"},
        {"notes": {"nested": 1}},
        {"": "nameless"},
        {"org": "Acme", "organisation": "Other"},
        {f"name {number}": "x" for number in range(21)},
    ],
)
def test_what_is_not_an_attribute_is_refused(written):
    with pytest.raises(Refused):
        read_attributes(written)
