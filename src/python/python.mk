# The Python module; see docs/python.md. Its tools are fetched into $(PYTHON_VENV) on first use.
.PHONY: python-module python-test python-corpus-check python-package-check bench-python
corpus-check: python-corpus-check

PYTHON_VENV := $(abspath $(BUILD)/python/venv)
PYTHON_SAMPLES := $(abspath $(BUILD)/python/samples)
PYTEST = TEP=$(abspath $(TEP)) SAMPLES=$(PYTHON_SAMPLES) $(PYTHON_VENV)/bin/python -B -m pytest -q -p no:cacheprovider

$(PYTHON_VENV)/ready: src/python/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

PYTHON_PROFILE ?= dev
python-module: $(PYTHON_VENV)/ready
	rm -rf $(BUILD)/python/wheels
	$(PYTHON_VENV)/bin/maturin build --quiet --locked -m src/python/Cargo.toml --profile $(PYTHON_PROFILE) \
		-i $(PYTHON_VENV)/bin/python -o $(BUILD)/python/wheels
	$(PYTHON_VENV)/bin/pip install --quiet --disable-pip-version-check --force-reinstall $(BUILD)/python/wheels/*.whl

python-test: python-module tep
	SAMPLES=$(PYTHON_SAMPLES) $(CARGO) test --locked --quiet --workspace --test exports -- --ignored write_samples
	$(PYTEST) src/python/tests
	$(PYTHON_VENV)/bin/mypy --strict --cache-dir $(BUILD)/python/mypy src/python/tep_file
	cd $(BUILD)/python && $(PYTHON_VENV)/bin/stubtest tep_file._native

python-corpus-check: python-module tep
	SHARED=$(abspath $(SHARED)) $(PYTEST) src/python/tests/corpus.py

bench-python: PYTHON_PROFILE = release
bench-python: python-module unpacked-peer
	$(PYTHON_VENV)/bin/python -B src/python/checks/bench.py $(SHARED)/tools/peer $(SHARED)/corpus/bench.dat

# For maintainers: it builds the last commit three times.
python-package-check: $(PYTHON_VENV)/ready
	src/python/checks/install $(PYTHON_VENV)/bin/maturin
