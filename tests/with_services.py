"""Runs a command beside a throwaway PostgreSQL and Redis: python -m tests.with_services make test-all"""

import os
import subprocess
import sys

from tests.harness.services import PostgreSQL, Redis

if __name__ == "__main__":
    with PostgreSQL("fsync=off") as postgresql, Redis() as redis:
        urls = {"TEST_DATABASE_URL": postgresql.url, "TEST_REDIS_URL": redis.url}
        status = subprocess.call(sys.argv[1:], env=os.environ | urls)
    sys.exit(status)
