"""What Celery's workers and its scheduler load."""

import os

import django

from brierboard.celery import app
from brierboard.loading import loading_for_good

__all__ = ["app"]

with loading_for_good():
    django.setup()
# Where they share cores with the web server, forecasts go first.
os.nice(5)
