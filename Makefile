PYTHON ?= python3
BIN := .venv/bin
# Tests and benchmarks start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-long test-all lint install lock bots bench faults lowest

demo: .venv/.runtime
	$(BIN)/brierboard demo $(if $(PORT),--port $(PORT))

PYTEST := $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder
# The drills, the simulations and most walks through a running instance. Each starts many processes, or runs many times.
SHORT_WALKS := $(foreach name,main_job imports library upgrade,tests/end_to_end/test_$(name).py)
LONG_TESTS := tests/drills $(filter-out $(SHORT_WALKS),$(wildcard tests/end_to_end/test_*.py)) \
	tests/scoring/core/test_error_rates.py

test: .venv/.development
	$(PYTEST) $(addprefix --ignore=,$(LONG_TESTS)) $(ARGS)

test-long: .venv/.development
	$(PYTEST) $(LONG_TESTS) $(ARGS)

test-all: .venv/.development
	$(PYTEST) $(ARGS)

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

bench: .venv/.development
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.speed

faults: .venv/.development
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.faults $(ARGS)

# The real Metaculus client, in an environment of its own. Its test skips without it.
bots: .venv/.development
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv/bots
	$(BIN)/uv pip install --quiet --python .venv/bots/bin/python --requirement tests/bots/requirements.lock

# The main job, and the tests that lean hardest on libraries, on the lowest versions that pyproject.toml allows.
LOWEST := .venv/lowest
LOWEST_TESTS := tests/drills/test_orphans.py::test_the_scoring_processes_end_with_their_main_process \
	tests/end_to_end/test_main_job.py tests/accounts tests/markets/files tests/markets/venues \
	tests/markets/rounds tests/brierboard/notifications/test_chats.py tests/brierboard/notifications/test_notifications.py \
	tests/brierboard/test_libraries.py tests/brierboard/web/test_monitoring.py tests/brierboard/web/test_openapi.py \
	tests/brierboard/web/test_probes.py tests/brierboard/cli/test_score.py tests/brierboard/test_library.py \
	tests/brierboard/asking/test_failures.py
lowest: .venv/.development
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --only-binary :all: \
		--requirement pyproject.toml --extra ask
	$(BIN)/uv pip freeze --quiet --python $(LOWEST) > $(LOWEST)/versions.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/versions.txt --editable '.[test]'
	$(LOWEST)/bin/pytest -n 2 --dist loadfile $(LOWEST_TESTS) $(ARGS)

install: .venv/.runtime

lock: .venv/.development
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra dev pyproject.toml -o requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml requirements.lock | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable .
	touch $@

.venv/.development: pyproject.toml requirements.lock | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@ .venv/.runtime
