# Every target installs what it needs into .venv. uv finds Python 3.12, or fetches it.
PYTHON ?= python3
BIN := .venv/bin
UV := .uv/bin/uv

.PHONY: install demo test lint benchmark dist

install: .venv/.installed

demo: install
	$(BIN)/flywill demo

# Two files at a time, since many tests wait for Ray. Idle torch threads must then not spin.
test: install
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: install .venv-rlexplore/.installed
	$(UV) pip install --quiet --python $(BIN)/python --editable ".[benchmark]"
	$(BIN)/python -m benchmarks

# What the cluster launchers copy to each node.
dist: | $(UV)
	rm -rf dist build
	$(UV) build --quiet --wheel --python 3.12
	$(UV) pip compile --quiet --no-header --python-version 3.12 \
		--python-platform x86_64-manylinux_2_28 pyproject.toml --output-file dist/versions.txt
	cp cluster/deploy/install.sh dist/

# Run from / so that pyenv does not insist on this folder's version before uv can supply it.
$(UV):
	cd / && $(PYTHON) -m pip install --quiet --upgrade --target "$(CURDIR)/.uv" uv

.venv/.installed: pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python 3.12 .venv
	$(UV) pip install --quiet --compile-bytecode --python $(BIN)/python --editable ".[dev]"
	touch $@

# The peer pins a matplotlib that has no build for Python 3.12. Its rewards need only these.
.venv-rlexplore/.installed: | install
	$(UV) venv --quiet --allow-existing --python $(BIN)/python .venv-rlexplore
	$(UV) pip install --quiet --python .venv-rlexplore --no-deps rllte-core==1.0.1
	$(UV) pip install --quiet --python .venv-rlexplore gymnasium pynvml==11.5.0 scipy termcolor \
		$$($(UV) pip freeze --quiet --python $(BIN)/python | grep ^torch==)
	touch $@
