# Compares the library's speed with that of the system's libtraceevent; see docs/performance.md.
.PHONY: bench bench-compiles
lint: bench-compiles

TRACE ?= $(SHARED)/corpus/bench.dat
BENCH_FLAGS = -O2 -D_GNU_SOURCE -Wall -Wextra -Werror $(shell pkg-config --cflags libtracecmd)

bench: lib plugins
	@.ci/install-packages trace-cmd pkg-config python3 libtraceevent-dev libtracecmd-dev libtracefs-dev
	@$(MAKE) --no-print-directory --silent $(BUILD)/bench/calls
	@python3 -B capi-tests/bench/compare.py $(BUILD)/bench/calls $(BUILD)/lib $(TRACE) $(RUNNER)

bench-compiles: $(BUILD)/bench/calls

$(BUILD)/bench/calls: capi-tests/bench/calls.c
	@mkdir -p $(@D)
	$(CC) $(BENCH_FLAGS) -o $@ $< $$(pkg-config --libs libtracecmd) -ltraceevent -ldl
