import pytest

pytest.register_assert_rewrite("tests.harness.samples", "tests.harness.pages", "tests.harness.instance")
