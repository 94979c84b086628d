import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from accounts.arrival import timing_arrivals
from brierboard.capacity import prepare_process
from brierboard.loading import loading_for_good

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "brierboard.settings")

prepare_process()
with loading_for_good():
    application = timing_arrivals(get_wsgi_application())
    # Django would leave the views for the first request to load.
    import_module(settings.ROOT_URLCONF)
