import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from accounts.arrival import record_arrival_times
from brierboard.loading import frozen_imports

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "brierboard.settings")

with frozen_imports():
    application = record_arrival_times(get_wsgi_application())
    # Django would leave the views for the first request to load.
    import_module(settings.ROOT_URLCONF)
