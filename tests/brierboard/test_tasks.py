from importlib import import_module

from brierboard.celery import app
from brierboard.serving.parts import WORKERS


def test_every_task_goes_to_a_queue_that_has_a_worker(settings):
    import_module(settings.ROOT_URLCONF)
    app.loader.import_default_modules()
    assert {name for name in app.tasks if not name.startswith("celery.")} == set(settings.CELERY_TASK_ROUTES)
    queues = {app.amqp.router.route({}, name)["queue"].name for name in settings.CELERY_TASK_ROUTES}
    assert queues == {worker.queue for worker in WORKERS.values()}
