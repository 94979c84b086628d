import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection, transaction

from markets.forecasts.notes import add_note
from markets.models import triggers
from markets.questions.amendments import amend
from tests.harness.factories import ask, forecast, settle

EDITS = [
    *(f"UPDATE {table} SET question_id = question_id" for table in triggers.LOGS),
    *(f"DELETE FROM {table}" for table in triggers.LOGS),
    "UPDATE markets_rationale SET text = 'I knew it all along'",
    "UPDATE markets_note SET text = 'As I said'",
]


def assert_history_cannot_be_edited(cup, organiser):
    question = ask(cup)
    add_note(forecast("alice", question, 0.7, rationale="A guess."), "Later.")
    amend(question, organiser, "Drizzle counts.")
    settle(question)
    truncate = ["TRUNCATE markets_forecast CASCADE"] if connection.vendor == "postgresql" else []
    for statement in EDITS + truncate:
        with (
            pytest.raises(IntegrityError, match="append-only"),
            transaction.atomic(),
            connection.cursor() as cursor,
        ):
            cursor.execute(statement)


def test_the_database_refuses_edits(committing_db, cup, organiser):
    assert_history_cannot_be_edited(cup, organiser)


def test_the_triggers_survive_migrations_that_rebuild_the_tables(committing_db, request):
    call_command("migrate", "markets", "zero", verbosity=0)
    call_command("migrate", verbosity=0)
    assert_history_cannot_be_edited(request.getfixturevalue("cup"), request.getfixturevalue("organiser"))
