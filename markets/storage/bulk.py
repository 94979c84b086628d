"""Reading and appending forecasts in bulk.

The ORM would spend longer building rows than scoring them takes.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import repeat
from typing import Any

import numpy as np
import psycopg
from django.db import connection
from django.db.models import Max, Model, QuerySet

from markets.domain.history import Resolved
from markets.domain.log import NO_TIME, Log, cut_into_batches
from markets.models import Forecast, Resolution

# PostgreSQL counts microseconds from 2000, and sends minus infinity as the smallest integer, NO_TIME.
POSTGRESQL_EPOCH = 946_684_800_000_000
POSTGRESQL_ROW = np.dtype([("id", ">i8"), ("forecaster", ">i8"), ("time", ">i8"), ("bytes", ">i4")])
IMPORT_CACHE_KIB = 128 * 1024
COLUMNS = "id, question_id, participant_id, submitted_at, packed_values, is_imported"
ID_LOCK = 0x42524944
# A session-level lock is held for this one statement. A transaction-level one would make every
# submission wait for the one before it to commit.
RESERVE = f"""
    SELECT setval(sequence, greatest(nextval(sequence), (extract(epoch FROM clock_timestamp()) * 1e6)::bigint) + %s),
        pg_advisory_unlock({ID_LOCK})
    FROM pg_advisory_lock({ID_LOCK}), pg_get_serial_sequence(%s, 'id') AS sequence"""
# Bounds memory, and keeps the arrays small enough for the processor's cache.
FORECASTS_PER_BATCH = 30_000
# A question takes about as much room as this many of its forecasts.
SIZE_OF_A_QUESTION = 5


def read_log(
    question_ids: Sequence[int], participant_ids: Sequence[int] | None = None, up_to_id: int | None = None
) -> Log:
    """Return the forecasts on these questions, with questions and forecasters as database ids."""
    where = f"question_id IN ({listed(question_ids)})"
    if participant_ids is not None:
        # The + 0 rules out the index of questions, by which the database may read everyone's forecasts to find theirs.
        where = f"question_id + 0 IN ({listed(question_ids)}) AND participant_id IN ({listed(participant_ids)})"
    if up_to_id is not None:
        where += f" AND id <= {int(up_to_id)}"
    return _read_postgresql(where) if connection.vendor == "postgresql" else _read_sqlite(where)


def count_forecasts(question_ids: Sequence[int], participant_ids: Sequence[int] | None = None) -> Counter[int]:
    """Count the forecasts on each of these questions, by question id."""
    where = f"question_id IN ({listed(question_ids)})"
    if participant_ids is not None:
        where += f" AND participant_id IN ({listed(participant_ids)})"
    return Counter(dict(fetch_binary(f"SELECT question_id, count(*) FROM markets_forecast WHERE {where} GROUP BY 1")))


def append_witnessed(rows: Sequence[tuple[int, int, bytes]], submitted_at: datetime, stored_at: datetime) -> range:
    """Store rows of question, participant and packed values, in order, and return their ids."""
    ids = reserve_ids(Forecast, len(rows))
    if connection.vendor == "sqlite":
        times = {"submitted_at": submitted_at, "stored_at": stored_at}
        Forecast.objects.bulk_create(
            Forecast(pk, question_id=question, participant_id=person, packed_values=packed, **times)
            for pk, (question, person, packed) in zip(ids, rows, strict=True)
        )
        return ids
    questions, participants, packed = zip(*rows, strict=True)
    statement = f"""INSERT INTO markets_forecast ({COLUMNS}, stored_at)
        SELECT %s + number - 1, question, participant, %s, decode(packed, 'hex'), false, %s
        FROM unnest(%s::bigint[], %s::bigint[], string_to_array(%s, ','))
        WITH ORDINALITY AS given(question, participant, packed, number)"""
    # Arrays are sent as text, since adapting their items one by one would take longer than inserting them.
    arrays = [f"{{{listed(questions)}}}", f"{{{listed(participants)}}}", ",".join(each.hex() or " " for each in packed)]
    with connection.cursor() as cursor:
        cursor.execute(statement, [ids.start, submitted_at, stored_at, *arrays])
    return ids


def append_imported(log: Log) -> range:
    """Store a log whose questions and forecasters are database ids, and return the ids of its rows."""
    ids = reserve_ids(Forecast, len(log))
    texts = log.time.astype("datetime64[us]").astype(str).tolist()
    # Written as Django writes them, since SQLite compares times as text. Connections run in UTC.
    times = [None if text == "NaT" else text.replace("T", " ").removesuffix(".000000") for text in texts]
    rows = zip(ids, log.question.tolist(), log.forecaster.tolist(), times, log.packed_values(), repeat(True))
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            # The rows are scattered over the indexes. With the default cache of 2 MB, the insert
            # holds the write lock for over twice as long.
            cursor.execute(f"PRAGMA cache_size = -{IMPORT_CACHE_KIB}")
            cursor.executemany(f"INSERT INTO markets_forecast ({COLUMNS}) VALUES (%s, %s, %s, %s, %s, %s)", list(rows))
        else:
            with cursor.copy(f"COPY markets_forecast ({COLUMNS}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
    return ids


def fetch_binary(statement: str, parameters: Sequence[Any] | None = None) -> list[tuple]:
    """Run a query and return its rows, which PostgreSQL sends in binary.

    Django's own cursors would have it spell bytes out in hex.
    """
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            return psycopg.Cursor(connection.connection).execute(statement, parameters, binary=True).fetchall()
        cursor.execute(statement, parameters)
        return cursor.fetchall()


def fetch_rows(values: QuerySet) -> list[tuple]:
    """Return the rows of a `values_list` of plain columns.

    This is faster than Django, which would parse each of PostgreSQL's times in Python.
    """
    return fetch_binary(*values.query.sql_with_params()) if connection.vendor == "postgresql" else list(values)


def read_resolutions(resolutions: QuerySet[Resolution]) -> dict[int, list[Resolved]]:
    """Return these resolutions by question id, oldest first. Any other question gets an empty list."""
    found = defaultdict(list)
    for question_id, *fields in fetch_rows(resolutions.values_list("question", *Resolved._fields)):
        found[question_id].append(Resolved(*fields))
    return found


def listed(ids: Iterable[int]) -> str:
    """Return ids as a list of SQL integers, since SQLite limits the number of parameters."""
    return ",".join(str(int(number)) for number in ids) or "NULL"


def _read_postgresql(where: str) -> Log:
    # Both aggregates see a question's rows in the same order.
    questions = fetch_binary(
        f"""SELECT question_id,
                string_agg(int8send(id) || int8send(participant_id)
                    || timestamptz_send(coalesce(submitted_at, '-infinity')) || int4send(length(packed_values)), ''),
                string_agg(packed_values, '')
            FROM markets_forecast WHERE {where} GROUP BY question_id"""
    )
    rows = np.frombuffer(b"".join(fixed for _, fixed, _ in questions), dtype=POSTGRESQL_ROW)
    counts = np.array([len(fixed) // POSTGRESQL_ROW.itemsize for _, fixed, _ in questions], dtype=int)
    log = Log.end_to_end(
        np.repeat([question_id for question_id, _, _ in questions], counts),
        rows["forecaster"],
        np.where(rows["time"] == NO_TIME, NO_TIME, rows["time"] + POSTGRESQL_EPOCH),
        rows["bytes"] // 8,
        np.frombuffer(b"".join(values for _, _, values in questions), dtype="<f8"),
    )
    ids = rows["id"].astype(np.int64)
    return replace(log, id=ids).take(np.argsort(ids, kind="stable"))


def _read_sqlite(where: str) -> Log:
    rows = fetch_binary(
        "SELECT question_id, participant_id, coalesce(submitted_at, 'NaT'), packed_values, id "
        f"FROM markets_forecast WHERE {where} ORDER BY id"
    )
    log = Log.end_to_end(
        np.array([question for question, _, _, _, _ in rows]),
        np.array([participant for _, participant, _, _, _ in rows]),
        np.array([time for _, _, time, _, _ in rows], dtype="datetime64[us]").astype(np.int64),
        np.array([len(packed) // 8 for _, _, _, packed, _ in rows]),
        np.frombuffer(b"".join(packed for _, _, _, packed, _ in rows), dtype="<f8"),
    )
    return replace(log, id=np.array([forecast_id for _, _, _, _, forecast_id in rows], dtype=np.int64))


def reserve_ids(model: type[Model], count: int) -> range:
    """Reserve consecutive ids for new rows, taken from the clock.

    Were ids counted out, the gap between two of a user's forecasts would be the number of sealed
    ones by rivals. So an id is the clock, in microseconds: ids still rise, and stay under 2^53,
    where JSON's numbers are exact.

    Call this inside the transaction that uses them: on SQLite, its write lock is what reserves
    them.
    """
    if connection.vendor == "sqlite":
        newest = model._default_manager.aggregate(id=Max("id", default=0))["id"]
        first = max(newest + 1, time.time_ns() // 1000)
        return range(first, first + count)
    with connection.cursor() as cursor:
        cursor.execute(RESERVE, [count - 1, model._meta.db_table])
        last, _ = cursor.fetchone()
    return range(last + 1 - count, last + 1)


def read_in_batches(question_ids: Sequence[int], up_to_id: int | None = None) -> Iterator[tuple[slice, Log]]:
    """Yield each batch's slice of `question_ids`, which must be rising, and its forecasts.

    The forecasts' questions are numbered within the batch.
    """
    counts = count_forecasts(question_ids)
    sizes = [counts[pk] + SIZE_OF_A_QUESTION for pk in question_ids]
    for place in cut_into_batches(sizes, FORECASTS_PER_BATCH):
        ids = question_ids[place]
        yield place, read_log(ids, None, up_to_id).renumbered(ids)
