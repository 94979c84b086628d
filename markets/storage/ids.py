"""Ids that do not reveal how many rows others have added."""

import time

from django.db import connection
from django.db.models import Max, Model

ID_LOCK = 0x42524944
# A session-level lock is held for this one statement. A transaction-level one would make every
# submission wait for the one before it to commit.
RESERVE = f"""
    SELECT setval(sequence, greatest(nextval(sequence), (extract(epoch FROM clock_timestamp()) * 1e6)::bigint) + %s),
        pg_advisory_unlock({ID_LOCK})
    FROM pg_advisory_lock({ID_LOCK}), pg_get_serial_sequence(%s, 'id') AS sequence"""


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
