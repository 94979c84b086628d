"""The real settings, with the bare views beside the real ones and no throttle."""

from brierboard.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.speed.urls"
API_REQUESTS_PER_MINUTE = 10**9
