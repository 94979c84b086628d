"""Database triggers that keep the logs append-only.

They are installed after every `migrate` and not by a migration, because Django rebuilds SQLite tables
to alter them, which drops their triggers and fails on triggers that mention them.
"""

from typing import Any

from django.db import connections, transaction

LOGS = ("markets_forecast", "markets_resolution", "markets_amendment")
MESSAGE = "history is append-only"
# There are three exceptions. One is a private journal that its owner is erasing, whole or an entry at a time.
# Another is a tournament that is being deleted. Its imports, its prices and its organisers' forecasts can go,
# and then the history of each question that has no forecast left.
FORECAST_BEING_ERASED = """EXISTS (
    SELECT 1 FROM markets_participant p JOIN markets_tournament t ON t.id = p.tournament_id
    WHERE p.id = OLD.participant_id AND t.is_being_erased
    AND (t.is_journal OR OLD.is_imported OR p.kind = 'market' OR p.has_organised))"""
HISTORY_BEING_ERASED = """EXISTS (
    SELECT 1 FROM markets_question q JOIN markets_tournament t ON t.id = q.tournament_id
    WHERE q.id = OLD.question_id AND t.is_being_erased
    AND NOT EXISTS (SELECT 1 FROM markets_forecast f WHERE f.question_id = q.id))"""
# The last is the prices recorded for a draft on which nobody has forecast.
PRICE_OF_A_DRAFT = """(NOT OLD.is_imported AND EXISTS (
    SELECT 1 FROM markets_question q JOIN markets_participant p ON p.id = OLD.participant_id
    WHERE q.id = OLD.question_id AND p.kind = 'market'
    AND NOT q.published AND q.frozen_at IS NULL AND q.first_resolved_at IS NULL))"""
DELETABLE_FORECAST = f"{FORECAST_BEING_ERASED} OR {PRICE_OF_A_DRAFT}"
# A rationale or note can be deleted with its author's account, or hidden, but its text never changes.
# Nor do the guesses behind a forecast.
GUARDS = [
    *((table, "update", "UPDATE") for table in LOGS),
    *((table, "delete", "DELETE") for table in LOGS),
    ("markets_rationale", "update", "UPDATE OF text, forecast_id"),
    ("markets_guesses", "update", "UPDATE"),
    ("markets_note", "update", "UPDATE OF text, forecast_id, created_at"),
]
POSTGRESQL_FUNCTION = f"""
CREATE OR REPLACE FUNCTION markets_refuse_edit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' THEN
        IF TG_TABLE_NAME = 'markets_forecast' THEN
            IF {DELETABLE_FORECAST} THEN RETURN OLD; END IF;
        ELSIF {HISTORY_BEING_ERASED} THEN RETURN OLD;
        END IF;
    END IF;
    RAISE EXCEPTION '{MESSAGE}' USING ERRCODE = 'integrity_constraint_violation';
END $$"""


def install(using: str = "default") -> None:
    connection = connections[using]
    if not {table for table, _, _ in GUARDS} <= set(connection.introspection.table_names()):
        return
    with transaction.atomic(using), connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            for table, name, event in GUARDS:
                allowed = DELETABLE_FORECAST if table == "markets_forecast" else HISTORY_BEING_ERASED
                condition = f"WHEN NOT ({allowed})" if event == "DELETE" else ""
                cursor.execute(
                    f"CREATE TRIGGER IF NOT EXISTS {table}_no_{name} BEFORE {event} ON {table} {condition} "
                    f"BEGIN SELECT RAISE(ABORT, '{MESSAGE}'); END"
                )
            return
        cursor.execute(POSTGRESQL_FUNCTION)
        # Creating a trigger locks its table against writers, so those already there are left alone.
        cursor.execute("SELECT tgname FROM pg_trigger")
        present = {name for (name,) in cursor.fetchall()}
        for table, name, event in [*GUARDS, *((table, "truncate", "TRUNCATE") for table in LOGS)]:
            if f"{table}_no_{name}" not in present:
                cursor.execute(
                    f"CREATE TRIGGER {table}_no_{name} BEFORE {event} ON {table} FOR EACH "
                    f"{'STATEMENT' if event == 'TRUNCATE' else 'ROW'} EXECUTE FUNCTION markets_refuse_edit()"
                )


def remove(using: str = "default") -> None:
    connection = connections[using]
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            for table, name, _ in GUARDS:
                cursor.execute(f"DROP TRIGGER IF EXISTS {table}_no_{name}")
        else:
            cursor.execute("DROP FUNCTION IF EXISTS markets_refuse_edit CASCADE")


def before_migrating(using: str, plan: list | None = None, **kwargs: Any) -> None:
    if plan:
        remove(using)


def after_migrating(using: str, **kwargs: Any) -> None:
    install(using)
