"""An imported question that is open, frozen and without a deadline can be given one."""

import pytest
import time_machine

from brierboard.importing.running import ImportPlan, import_dataset
from brierboard.importing.storing import known_questions
from markets.domain.errors import Refused
from markets.domain.times import iso
from markets.files.decoding.sources import InputFile
from markets.files.reader import read_dataset
from markets.models import Question, Tournament
from markets.questions.amendments import amend
from tests.harness.bundles import bundle_of, load, with_record
from tests.harness.factories import account, api, days, rescored, settle
from tests.harness.forms import form_in

SHEET = b"forecaster,question,forecast,submitted_at,outcome\nann,rain,0.8,2020-01-01,\nbo,rain,0.3,2020-01-02,\n"


def import_sheet():
    known = known_questions(Tournament.objects.get(slug="cup"))
    import_dataset(read_dataset(InputFile("sheet.csv", SHEET), known=known), ImportPlan("cup"))


@pytest.fixture
def question(cup):
    import_sheet()
    question = Question.objects.get()
    assert (question.status, question.is_frozen, question.closes_at) == ("open", True, None)
    return question


def test_the_record_still_verifies_and_imports(client, cup, organiser, question, verify):
    alice = api(account("alice"))
    receipt = alice.post("/api/v1/forecasts/", {"question": question.pk, "forecast": 0.6}).json()["receipt"]
    before, deadline = bundle_of(cup), days(3)
    load(before, "copy")
    client.force_login(organiser)
    page = f"/admin/markets/question/{question.pk}/amend/"
    given = form_in(client.get(page)) | {"text": "It needs an end.", "closes_at": iso(deadline)}
    assert "Deadline set" in client.post(page, given, follow=True).text
    import_sheet()
    assert cup.questions.get().closes_at == deadline
    amend(question, organiser, "A day more.", iso(days(4)))
    with time_machine.travel(days(5)):
        settle(question, known_at="now")
        assert rescored(cup, "brier-close")["questions"]["scored"] == 1
        after = bundle_of(cup)
        checked = verify(after, since=before, receipt=receipt)
        assert (checked.status, "had no deadline, and was given" in checked.out) == (0, True), checked.err
        copy, _ = load(after, "copy")
        assert copy.questions.get().closes_at == cup.questions.get().closes_at
        assert verify(bundle_of(copy)).status == 0


def test_it_cannot_be_put_in_the_past(cup, organiser, question, verify):
    with pytest.raises(Refused, match="in the future"):
        amend(question, organiser, "Bo was late.", "2020-01-01")
    amend(question, organiser, "It needs an end.", "tomorrow")

    def backdate(record):
        record["amendments"]["rain"][0]["closes_at"] = "2020-01-01T12:00:00Z"

    refused = verify(with_record(bundle_of(cup), backdate))
    assert (refused.status, "in the future" in refused.out + refused.err) == (1, True)
