# Checks of `tep export`. The other readers are fetched into $(READERS) on first use.
.PHONY: export-corpus-check perfetto-check spark-check
corpus-check: export-corpus-check

EXPORT_CHECKS := src/export/checks
READERS := $(BUILD)/export-readers

$(READERS)/duckdb/ready:
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check 'duckdb>=1.1,<3'
	touch $@

# Debian 13 has babeltrace2 2.1; the system's own is 2.0.
$(READERS)/trixie/ready:
	$(SHARED)/tools/debian-root trixie amd64 $(@D) babeltrace2
	touch $@

# With --workspace, cargo reuses what `make rust-test` built.
export-corpus-check: tep $(READERS)/duckdb/ready $(READERS)/trixie/ready
	SAMPLES=$(abspath $(BUILD)/export-samples) \
		$(CARGO) test --locked --quiet --workspace --test exports -- --ignored write_samples
	$(READERS)/duckdb/bin/python -B $(EXPORT_CHECKS)/compare.py \
		$(BUILD)/bin/tep $(SHARED)/corpus $(BUILD)/export-samples $(READERS)/trixie
	$(READERS)/duckdb/bin/python -B $(EXPORT_CHECKS)/queries.py $(BUILD)/bin/tep $(SHARED)/corpus duckdb

$(READERS)/spark/ready:
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check pyspark polars duckdb
	touch $@

# For maintainers: it needs Java 17.
spark-check: tep $(READERS)/spark/ready
	$(READERS)/spark/bin/python -B $(EXPORT_CHECKS)/queries.py $(BUILD)/bin/tep $(SHARED)/corpus duckdb polars spark

# For maintainers: it needs Node.js, and fetches a build of Perfetto's trace processor.
perfetto-check: tep
	python3 -B $(EXPORT_CHECKS)/perfetto.py $(BUILD)/bin/tep $(SHARED)/tools/perfetto \
		$(wildcard $(SHARED)/corpus/*.dat $(SHARED)/app/app.*dat* $(SHARED)/corpus/*/*.dat*)
