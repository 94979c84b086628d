import pytest

from brierboard.importing.running import ImportPlan, import_dataset
from brierboard.importing.storing import known_questions
from markets.domain.errors import Refused
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError
from markets.files.reader import read_dataset
from markets.journal.entries import find_journal, journal_entries
from markets.models import Forecast, Rationale, Tournament
from markets.personal_data.erasing import delete_account
from markets.questions.amendments import amend
from tests.harness.factories import account, column, imported, rescored, settle

FIRST = "forecaster,question,forecast,outcome,baseline,notes\nann,A,0.8,yes,0.3,Why\nann,B,0.3,,,\n"


def load(text, slug="history", **plan):
    known = known_questions(Tournament.objects.filter(slug=slug).first())
    notes = import_dataset(read_dataset(InputFile("f.csv", text.encode()), known=known), ImportPlan(slug, **plan))
    return " ".join(notes)


def history():
    return Tournament.objects.get(slug="history")


def test_repeating_adds_nothing(db):
    first = imported("timeline")
    count = Forecast.objects.count()
    again = imported("timeline")
    assert (again.revision, Forecast.objects.count(), again.participants.count()) == (first.revision, count, 5)


def test_later_files_add_questions_forecasts_and_outcomes(organiser):
    load(FIRST)
    assert "1 question(s), 2 forecast(s) and 1 outcome(s)" in load(FIRST + "ANN,C,0.5,no,,Toss\nbo,A,0.9,,,\n")
    assert "0 forecast(s) and 1 outcome(s)" in load("question,outcome\nB,no\n")
    assert column(rescored(history()), "score") == pytest.approx({"ann": 0.38 / 3, "bo": 0.51 / 3})
    assert [(each.forecast.question.key, each.text) for each in Rationale.objects.order_by("pk")] == [
        ("A", "Why"),
        ("C", "Toss"),
    ]
    settle(history().questions.get(key="A"), "no")
    assert "0 outcome(s)" in load(FIRST)


@pytest.mark.parametrize(
    ("row", "message"),
    [("ann,A,0.8,no,,", "already resolved as 'yes'"), ("ann,A,0.8,yes,0.9,", "baseline of 'A', which is frozen")],
)
def test_a_file_cannot_rewrite_history_and_stores_nothing_when_it_tries(db, row, message):
    load(FIRST)
    with pytest.raises(Refused, match=message):
        load(f"{FIRST.splitlines()[0]}\ncy,New,0.5,yes,,\n{row}\n")
    assert (Forecast.objects.count(), history().questions.count(), history().participants.count()) == (2, 2, 1)


def test_an_accounts_name_is_used_only_when_told(db):
    own = Forecast.objects.filter(participant__user=account("Ann"))
    assert "--link-accounts" in load(FIRST)
    assert (list(column(rescored(history()), "score")), own.count()) == (["ann (imported)"], 0)
    load(FIRST, "linked", link_accounts=True)
    assert own.count() == 2
    with pytest.raises(InputError, match="--link-accounts"):
        load(FIRST + "ann,C,0.5,no,,\n", "linked")


def test_into_a_journal(db):
    load("claim,probability,low,high,outcome\nRain,80%,,,yes\nGuests,,1,9,5\n", "", find_journal=account("ann"))
    assert column(rescored(find_journal(account("ann"))), "score") == {"ann": pytest.approx(0.04)}


def test_rows_without_names_do_not_collide_across_files(db):
    for text in ["p,outcome\n0.8,yes\n0.3,\n", "p,outcome\n0.8,yes\n0.3,no\n", "p,outcome\n0.2,yes\n"]:
        load(text)
    assert column(rescored(history()), "score") == {"me": pytest.approx(0.77 / 3)}


def test_a_repeat_does_not_bring_back_someone_who_was_erased(db):
    user = account("ann")
    load(FIRST, link_accounts=True)
    delete_account(user)
    assert "0 forecast(s) and" in load(FIRST, link_accounts=True)
    assert (history().participants.get().name.startswith("Forecaster"), Rationale.objects.count()) == (True, 0)


def test_a_name_that_is_already_marked_as_imported(db):
    account("ann")
    load(FIRST + "ann (imported),A,0.1,,,\n")
    assert column(rescored(history()), "score") == pytest.approx({"ann (imported) (2)": 0.04, "ann (imported)": 0.81})


def test_follow_ups_keep_the_stored_order_of_options_and_an_extended_deadline(organiser):
    rows = ["forecaster,question,option,p,deadline,outcome", "x,A,home,0.7,2900-01-01,", "x,A,away,0.3,2900-01-01,"]
    load("\n".join(rows))
    amend(history().questions.get(), organiser, "Postponed.", "2901-01-01")
    load("\n".join([rows[0], rows[2], rows[1]]).replace("x,", "y,"))
    assert [each.stated for each in Forecast.objects.all()] == [(0.7, 0.3)] * 2


def test_forecasts_alone_cannot_invent_a_question_or_replace_a_scored_one(db):
    load(FIRST)
    with pytest.raises(InputError, match="no question 'typo'"):
        load("forecaster,question,forecast\nbo,typo,0.8\n")
    with pytest.raises(Refused, match="cannot be rewritten"):
        load("forecaster,question,forecast\nann,A,0.99\n")


def test_an_imported_journal_lists_the_forecast_that_is_scored(db):
    rows = "question,p,outcome,date,known\nA,0.9,yes,2024-02-01,2024-03-01\nA,0.2,,2024-01-01,\nA,1,,2024-04-01,\n"
    load(rows, "", find_journal=account("ann"))
    assert journal_entries(account("ann")).get().stated == (0.9,)
    assert column(rescored(find_journal(account("ann"))), "score") == {"ann": pytest.approx(0.01)}
