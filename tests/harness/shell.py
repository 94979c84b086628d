"""Runs commands for an instance without loading Django for each, which takes longer than most of them do.

This module is also the program that does so. It forks for each command, so none leaves anything to the next.
"""

import io
import json
import multiprocessing
import subprocess
import sys
import weakref
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module

from brierboard.cli import main
from brierboard.cli.bootstrap import start_django


class Shell:
    def __init__(self, environment, folder):
        self.environment = dict(environment)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen([sys.executable, "-P", __file__], env=environment, cwd=folder, **pipes)
        weakref.finalize(self, self._process.communicate)

    def run(self, arguments):
        """Returns its output."""
        print(json.dumps(list(map(str, arguments))), file=self._process.stdin, flush=True)
        status, output, errors = json.loads(self._process.stdout.readline())
        assert not status, errors
        return output


def _run(arguments):
    sys.argv = ["brierboard", *arguments]
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
        try:
            main()
        except SystemExit as end:
            return end.code, output.getvalue(), errors.getvalue()


if __name__ == "__main__":
    start_django(migrate=False)
    import_module("brierboard.urls")
    for line in sys.stdin:
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            print(json.dumps(pool.submit(_run, json.loads(line)).result()), flush=True)
