import os

from celery import Celery, signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "brierboard.settings")

app = Celery("brierboard")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


@signals.setup_logging.connect
def keep_djangos_logging(**kwargs: object) -> None:
    """With any receiver connected here, Celery leaves the logging set-up alone."""
