PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
RUN := PATH="$(CURDIR)/$(BIN):$$PATH"

.PHONY: demo test test-agents lint bench accuracy docs pins

demo: .venv/runtime
	$(RUN) $(BIN)/python examples/demo/run.py

test: .venv/dev .venv/wheels
	$(BIN)/python -m pytest -n auto --dist loadfile --ignore tests/real_agents

test-agents: .venv/dev
	bash tests/real_agents/install.sh .agents
	SPILLGATE_AGENTS="$(CURDIR)/.agents" $(BIN)/python -m pytest -n 2 tests/real_agents

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src
	$(BIN)/lint-imports

bench: .venv/dev .bench/peers
	for script in interfaces classify batch sandbox review router conversation secret_files router_soak; do \
	  PATH="$(CURDIR)/$(BIN):$$PATH:$(CURDIR)/.bench/peers/bin" $(BIN)/python benchmarks/$$script.py || exit; echo; \
	done

accuracy: .venv/dev
	$(RUN) $(BIN)/python benchmarks/accuracy.py "$(or $(FOLDER),$(error name the folder: make accuracy FOLDER=...))"

docs: .venv/runtime
	$(BIN)/python scripts/generate_docs.py

pins:
	$(PYTHON) scripts/pin_action.py

.venv/runtime: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.bench/peers:
	$(PYTHON) -m venv $@
	$@/bin/python -m pip install --quiet kingfisher-bin==2.14.0 "litellm[proxy]==1.108.22" || { rm -r $@; exit 1; }

# The tests install the hooks and the Action from these, with no network.
.venv/wheels: .venv/runtime action/pins.txt
	$(BIN)/python -m pip download --quiet --dest $@ --requirement action/pins.txt
	touch $@

.venv/dev: .venv/runtime
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
