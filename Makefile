PYTHON ?= python3
BIN := .venv/bin
# Python sources are used in place; these need a new build.
BUILT := pyproject.toml constraints.txt CMakeLists.txt package.xml $(wildcard cmake/* msg/* srv/* rviz/* urdf/* config/* launch/*.py)

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/wisecam run sim --duration 30 --set viewer.page=true

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: $(BUILT) | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: $(BUILT) | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[train,dev]'
	@# An ONVIF server that we did not write. Its own requirements would bring a second OpenCV.
	$(BIN)/pip install --quiet --no-deps ipycam==1.3.0
	touch $@ .venv/installed
