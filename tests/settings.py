"""The real settings, pointed at a scratch data folder.

The suite never reads DATABASE_URL or REDIS_URL, which may name a live instance. To run it on
PostgreSQL and Redis, use tests/with_services.py, which sets the TEST_ variables.
"""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="brierboard-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith("BRIERBOARD_")] + [
    "SECRET_KEY",
    "ALLOWED_HOSTS",
]:
    os.environ.pop(_name, None)
os.environ["BRIERBOARD_DATA_DIR"] = _folder
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
os.environ["REDIS_URL"] = os.environ.get("TEST_REDIS_URL", "")

from brierboard.settings import *  # noqa: E402, F403
from brierboard.settings import DATABASES, MARKET_APIS, USES_SQLITE  # noqa: E402

if USES_SQLITE:
    # A file and not memory, so that threads contend for it as processes do.
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# No test may reach a real venue, whatever it forgets to set up.
MARKET_APIS = dict.fromkeys(MARKET_APIS, "unset:")
