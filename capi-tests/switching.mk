# What a user runs to decide on switching: the system's own trace-cmd on this library.
.PHONY: demo compare compare-test

SWITCHING := capi-tests/switching
SAMPLE_TRACE := capi-tests/fixtures/markers.dat
USERS_TRACE := $(if $(filter command environment,$(origin TRACE)),$(value TRACE))

# $(call get_ready,TRACE,PACKAGES)
define get_ready
@trace=$(call quoted,$1); [ -f "$$trace" ] && [ -r "$$trace" ] || { echo "$@: cannot read the file $$trace" >&2; false; }
@$(REQUIRE_RUST)
@.ci/install-packages gcc libc6-dev binutils trace-cmd $2
@$(MAKE) --no-print-directory --silent lib plugins
endef

demo:
	$(call get_ready,$(or $(USERS_TRACE),$(SAMPLE_TRACE)))
	@$(SWITCHING)/demo $(BUILD)/lib $(call quoted,$(or $(USERS_TRACE),$(SAMPLE_TRACE)))

compare:
	@$(if $(USERS_TRACE),,echo 'Name a trace.dat: make compare TRACE=FILE. $(SAMPLE_TRACE) is a small one.' >&2; false)
	$(call get_ready,$(USERS_TRACE),python3)
	@python3 -B $(SWITCHING)/compare.py $(BUILD)/lib $(call quoted,$(USERS_TRACE))

compare-test: lib plugins
	$(SWITCHING)/demo $(BUILD)/lib $(SAMPLE_TRACE) | grep -q 'tracing_mark_write: plain marker'
	LIB_DIR=$(BUILD)/lib TRACE=$(SAMPLE_TRACE) python3 -B $(SWITCHING)/test_compare.py
