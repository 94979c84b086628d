"""Every template that the source or another template names exists."""

import re
from pathlib import Path

from django.template import TemplateDoesNotExist
from django.template.loader import get_template

from brierboard.publishing.folder import FRONT_PAGE

ROOT = Path(__file__).parents[2]
PACKAGES = ("accounts", "brierboard", "markets", "scoring")
TEMPLATE_NAME = re.compile(r"""["']([\w/]+\.html|\w+/[\w/]+\.txt)["']""")


def exists(name):
    try:
        get_template(name)
    except TemplateDoesNotExist:
        return False
    return True


def test_every_template_that_is_named_exists():
    files = [file for package in PACKAGES for file in (ROOT / package).rglob("*")]
    texts = [file.read_text() for file in files if file.suffix in (".py", ".html", ".txt")]
    names = {name for text in texts for name in TEMPLATE_NAME.findall(text)}
    # That is a file which `publish` writes.
    names.remove(FRONT_PAGE)

    assert len(names) > 100
    assert sorted(name for name in names if not exists(name)) == []
