PYTHON ?= python3
BIN := .venv/bin
# Python sources are used in place; these need a new build.
BUILT := pyproject.toml constraints.txt CMakeLists.txt package.xml $(wildcard cmake/* msg/* srv/* rviz/* urdf/* config/* launch/*.py)

.PHONY: demo test test-oldest lint

demo: .venv/installed
	$(BIN)/wisecam run sim --duration 30 --set viewer.page=true

test: .venv/installed-dev
	@# Three at once on two cores, since many of them wait in real time.
	$(BIN)/pytest --numprocesses 3 --dist worksteal

# Vision on the NumPy and OpenCV of Ubuntu 24.04, laid over the newest. onnx then needs an ml_dtypes built for NumPy 1.
test-oldest: .venv/installed-dev
	$(BIN)/pip install --quiet --upgrade --no-deps --target .venv/oldest numpy==1.26.4 opencv-python-headless==4.6.0.66 ml_dtypes==0.5.4
	PYTHONPATH=.venv/oldest $(BIN)/pytest --numprocesses 2 test/test_tracker.py test/test_detector.py test/test_speed_servo.py \
		test/test_camera_model.py test/test_models.py \
		-k 'not (run_ptz or any_tracker or papers_objects)'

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
