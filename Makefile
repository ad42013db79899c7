# With ROS 2 sourced, .venv is built on top of it. Otherwise it gets ROS 2 as wheels.
PYTHON ?= python3
BIN := .venv/bin
ifdef ROS_DISTRO
  KIND := $(ROS_DISTRO)
  VENV_FLAGS := --system-site-packages
  EXTRAS :=
else
  KIND := wheels
  EXTRAS := ros
endif

.PHONY: demo test setup benchmark

demo: setup
	$(BIN)/sapience demo

test: setup .venv/with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

benchmark: setup .venv/with-benchmarks
	$(BIN)/python -m benchmarks.peers

setup: .venv/kernels

# The two kinds of ROS 2 must never meet, so a change of kind starts afresh.
.venv/on-$(KIND):
	$(PYTHON) -m venv --clear $(VENV_FLAGS) .venv
	touch .venv/COLCON_IGNORE $@

.venv/installed: .venv/on-$(KIND) setup.py
	$(BIN)/pip install --no-compile -e ".$(if $(EXTRAS),[$(EXTRAS)])"
	touch $@

.venv/with-%: .venv/installed
	$(BIN)/pip install --no-compile -e ".[$*]"
	touch $@

# numba notices a change to a kernel's own file, but not to a kernel that it calls.
.venv/kernels: .venv/installed $(wildcard sapience_ros/brain/*.py)
	find sapience_ros -name '*.nb[ic]' -delete
	touch $@
