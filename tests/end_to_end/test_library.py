"""The library as an analyst gets it. With TEST_COMMAND, that is from an installed wheel."""

import subprocess
import sys
from pathlib import Path

from tests.harness.instance import COMMAND
from tests.harness.samples import ROOT, folder_of

PYTHON = Path(COMMAND[0]).with_name("python") if COMMAND[0] != sys.executable else sys.executable


def run(folder, *arguments):
    done = subprocess.run([PYTHON, *map(str, arguments)], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_manuals_examples_run(tmp_path):
    assert "Test passed" in run(tmp_path, "-m", "doctest", "-v", ROOT / "docs/files.md")


def test_it_loads_no_django_and_is_marked_as_typed(tmp_path):
    program = (
        "import sys, brierboard, importlib.resources as resources\n"
        "board = brierboard.score(sys.argv[1])\n"
        "board.entries, board.report('near'), board.compare('near', 'far'), board.by('tag'), board._repr_html_()\n"
        "print([name for name in sys.modules if name.partition('.')[0] in ('django', 'celery', 'pandas')])\n"
        "print((resources.files('brierboard') / 'py.typed').is_file())"
    )
    assert run(tmp_path, "-c", program, folder_of("ordered")).split() == ["[]", "True"]
