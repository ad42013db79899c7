# With ROS 2 sourced, .venv is built on top of it. Otherwise it gets ROS 2 as wheels.
PYTHON ?= python3
BIN := .venv/bin
ifdef ROS_DISTRO
  KIND := $(ROS_DISTRO)
  VENV_FLAGS := --system-site-packages
  EXTRAS :=
  # The system's SciPy, matplotlib and ROS messages were compiled for its major version of NumPy.
  PINS := $(shell $(PYTHON) -c "import numpy; print('numpy==%s.*' % numpy.__version__.split('.')[0])")
else
  KIND := wheels
  EXTRAS := ros
endif

# pip compiles nothing here, so without cached bytecode every node would compile its libraries as it starts.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo walk mujoco gazebo test lint compile setup benchmark

GAZEBO := python=3.11 gz-sim9 gz-transport14-python gz-msgs11-python gz-math8-python sdformat15-python mesalib
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda || true)

demo: setup
	$(BIN)/sapience demo

walk: mujoco
	$(BIN)/sapience demo quadruped --ticks 4800 --attempts 3

mujoco: setup .venv/with-mujoco

gazebo: setup $(if $(SAPIENCE_GAZEBO),,.gazebo/COLCON_IGNORE)
	$(BIN)/sapience demo --gazebo

test: lint compile
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

compile: setup .venv/with-test
	$(BIN)/python -c "from sapience_ros.brain.warm_up import warm_up; warm_up()"

benchmark: setup .venv/with-test .venv/with-benchmarks
	$(BIN)/pytest -m long
	$(BIN)/python -m benchmarks.peers
	$(BIN)/python -m benchmarks.tables

setup: .venv/kernels

.gazebo/COLCON_IGNORE:
	$(if $(CONDA),,$(error Gazebo comes from conda-forge: install micromamba, or set SAPIENCE_GAZEBO (docs/gazebo.md)))
	$(CONDA) create --yes --quiet --prefix $(CURDIR)/.gazebo --override-channels -c conda-forge $(GAZEBO)
	touch $@

# The two kinds of ROS 2 must never meet, so a change of kind starts afresh.
.venv/on-$(KIND):
	$(PYTHON) -m venv --clear $(VENV_FLAGS) .venv
	touch .venv/COLCON_IGNORE $@

.venv/installed: .venv/on-$(KIND) setup.py
	$(BIN)/pip install --no-compile -e ".$(if $(EXTRAS),[$(EXTRAS)])" $(PINS:%="%")
	touch $@

.venv/with-%: .venv/installed
	$(BIN)/pip install --no-compile -e ".[$*]" $(PINS:%="%")
	touch $@

# numba notices a change to a kernel's own file, but not to a kernel that it calls.
.venv/kernels: .venv/installed $(wildcard sapience_ros/brain/*.py sapience_ros/brain/*/*.py)
	find sapience_ros -name '*.nb[ic]' -delete
	touch $@
