"""What we import is declared, and does what we rely on. `make lowest` runs this on the lowest versions allowed."""

import ast
import gzip
import sys
import tomllib
import tracemalloc
from importlib.metadata import packages_distributions

import pytest
from allauth.account.adapter import get_adapter
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from markets.venues.connectors import outbound
from tests.harness.mock_server import MockServer
from tests.harness.samples import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGES = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
REQUIREMENTS = [Requirement(line) for line in PROJECT["project"]["dependencies"]]
EXTRA = [Requirement(line) for line in PROJECT["project"]["optional-dependencies"]["ask"]]
NEEDS_THE_EXTRA = ROOT / "brierboard/asking/providers.py"


def imports_in(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def libraries_in(paths):
    modules = {name.partition(".")[0] for path in paths for name in imports_in(path)}
    return modules - sys.stdlib_module_names - set(PACKAGES)


def provided_by(requirements):
    declared = {canonicalize_name(requirement.name) for requirement in requirements}
    return {
        module
        for module, distributions in packages_distributions().items()
        if declared.intersection(map(canonicalize_name, distributions))
    }


def test_every_library_that_the_source_imports_is_declared():
    paths = {path for package in PACKAGES for path in (ROOT / package).rglob("*.py")}
    libraries = libraries_in(paths - {NEEDS_THE_EXTRA})
    assert "django" in libraries
    assert libraries - provided_by(REQUIREMENTS) == set()
    assert libraries_in([NEEDS_THE_EXTRA]) - provided_by(REQUIREMENTS + EXTRA) == set()


def test_every_dependency_has_a_lowest_version():
    assert [each.name for each in REQUIREMENTS + EXTRA if ">=" not in str(each.specifier)] == []


@pytest.mark.parametrize(("proxies", "address"), [(0, "127.0.0.1"), (1, "192.0.2.2")])
def test_sign_in_limits_believe_only_our_own_proxies(rf, settings, proxies, address):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = proxies
    request = rf.get("/", headers={"X-Forwarded-For": "192.0.2.1, 192.0.2.2"})
    assert get_adapter().get_client_ip(request) == address


def test_a_packed_reply_is_unpacked_no_further_than_the_limit(settings):
    packed = gzip.compress(gzip.compress(bytes(20 * outbound.LARGEST_REPLY)))
    with MockServer() as server:
        settings.ALLOWED_OUTBOUND_HOSTS = [f"127.0.0.1:{server.server_port}"]
        server.replies = {"/": (200, {"Content-Encoding": "gzip, gzip"}, packed)}
        tracemalloc.start()
        try:
            with pytest.raises(outbound.FetchError, match="over the limit"):
                outbound.get(server.url)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert peak < 5 * outbound.LARGEST_REPLY
