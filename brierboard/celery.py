from celery import Celery, signals

app = Celery("brierboard", set_as_current=False)
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()


def start() -> None:
    """Make this the Celery app that tasks are sent through, once Django is ready."""
    app.set_default()
    app.set_current()
    signals.setup_logging.connect(_keep_djangos_logging)


def _keep_djangos_logging(**kwargs: object) -> None:
    """Do nothing. With any receiver connected, Celery leaves the logging set-up alone."""
