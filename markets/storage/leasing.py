"""Background work that is stored as rows, each with a time to try it next."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Model, QuerySet
from django.utils import timezone


@dataclass(frozen=True)
class LeasedJob:
    """A kind of background job, whose rows are claimed for a while and then run.

    Claiming a row puts its time off by `lease`, so it is queued once, and is due again if its task
    is lost.
    """

    model: type[Model]
    time_field: str
    lease: Callable[[], timedelta]
    # Given the rows that are due, returns the keys to work on now. A list of keys is one batch.
    choose: Callable[[QuerySet], Iterable[Any]]
    run: Callable[[Any], None]

    def claim(self) -> Iterator[Any]:
        """Lease the rows that are due, and yield their keys.

        Each is leased only as it is asked for, so that stopping early holds back none of the rest.
        """
        due = self.model._default_manager.filter(**{f"{self.time_field}__lte": timezone.now()})
        for key in list(self.choose(due)):
            rows = due.filter(pk__in=key if isinstance(key, list) else [key]).order_by()
            with transaction.atomic():
                free = list(rows.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True))
                due.filter(pk__in=free).update(**{self.time_field: timezone.now() + self.lease()})
            if free:
                yield free if isinstance(key, list) else key
