from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

from django.db import connection

from brierboard.notifications.webhooks import DELIVERIES
from markets.models import Delivery, Webhook


def deliveries(cup, count):
    webhook = Webhook.objects.create(tournament=cup, url="https://hooks.example/")
    return [Delivery.objects.create(webhook=webhook, body="{}").pk for _ in range(count)]


def test_workers_that_claim_at_once_get_each_row_once(committing_db, cup):
    due, together = deliveries(cup, 12), Barrier(3)

    def claim(_):
        with closing(connection):
            together.wait()
            return list(DELIVERIES.claim())

    with ThreadPoolExecutor(3) as pool:
        assert sorted(key for keys in pool.map(claim, range(3)) for key in keys) == sorted(due)


def test_stopping_early_leaves_the_rest_due(cup):
    due = deliveries(cup, 3)
    first = next(DELIVERIES.claim())
    assert set(DELIVERIES.claim()) == set(due) - {first}
