PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
SPEED = $(BIN)/python -m speed $(TOPICS) $(if $(WORK),--work '$(WORK)')

.PHONY: demo docs docs-serve lint check test test-quick test-darktable test-endpoint test-harnesses test-faults test-year \
	install speed speed-page peers

demo: install
	$(BIN)/cutline demo

docs: .venv/installed-docs
	$(BIN)/mkdocs build

docs-serve: .venv/installed-docs
	$(BIN)/mkdocs serve

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

check: .venv/installed-test
	$(MAKE) --jobs 2 --output-sync --no-print-directory lint test-quick

# Idle threads sleep at once. By default they spin, on a core that another test needs.
test: lint
	OMP_WAIT_POLICY=passive OPENBLAS_THREAD_TIMEOUT=4 \
		$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-quick: .venv/installed-test
	$(BIN)/pytest --quiet tests/test_*.py tests/common tests/crawler/discovery tests/crawler/extraction \
		tests/dataset/archive tests/dataset/importing tests/benchmark/test_metrics.py tests/benchmark/test_statistics.py

test-faults: .venv/installed-test
	CUTLINE_FAULTS=10 $(BIN)/pytest tests/faults

test-year: .venv/installed-test
	CUTLINE_DAYS=365 $(BIN)/pytest --capture=no tests/faults/test_days.py

test-darktable: .venv/installed-test
	@command -v darktable-cli >/dev/null || { echo "This needs darktable-cli: apt-get install darktable"; exit 1; }
	$(BIN)/pytest tests/benchmark/catalogue/test_darktable.py

# Captioning through a real OpenAI-compatible server, which the test starts on loopback.
test-endpoint: .venv/installed-test .venv-harnesses/installed
	HARNESSES=.venv-harnesses $(BIN)/pytest tests/benchmark/captioning/test_vision_language.py

test-harnesses: .venv/installed-test .venv-harnesses/installed
	HARNESSES=.venv-harnesses $(BIN)/pytest tests/dataset/exporting/real_harnesses.py

speed: .venv/installed-test peers .venv-harnesses/installed
	$(SPEED) $(if $(SIZE),--size $(SIZE)) $(if $(PHOTOS),--photos '$(PHOTOS)') \
		$(if $(CAPTIONS),--captions '$(CAPTIONS)') $(if $(PAGES),--pages '$(PAGES)')

speed-page: install
	$(SPEED) --write docs/speed.md

install: .venv/installed

peers: .venv-peers/installed

.venv-peers/installed: speed/peers.txt speed/peers/fundus.txt
	$(PYTHON) -m venv --clear .venv-peers
	.venv-peers/bin/python -m pip install --quiet --no-deps --requirement $<
	$(PYTHON) -m venv .venv-peers/fundus
	.venv-peers/fundus/bin/python -m pip install --quiet --no-deps --requirement speed/peers/fundus.txt
	touch $@

.venv-harnesses/installed: tests/dataset/exporting/harnesses.txt
	$(PYTHON) -m venv --clear .venv-harnesses
	.venv-harnesses/bin/python -m pip install --quiet --requirement $<
	touch $@

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/installed-test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[test]'
	touch .venv/installed .venv/installed-docs $@

.venv/installed-docs: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[docs]'
	touch .venv/installed $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Cutline needs Python 3.11 or newer: make PYTHON=...")'
	$(PYTHON) -m venv .venv
