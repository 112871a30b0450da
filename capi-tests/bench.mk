# Compares the library's speed with the system's libtraceevent's, and tep's with trace-cmd's; see docs/performance.md.
.PHONY: bench bench-compiles bench-tep bench-export
lint: bench-compiles

TRACE ?= $(SHARED)/corpus/bench.dat
BENCH = python3 -B src/xtask/bench.py
BENCH_FLAGS = -O2 -D_GNU_SOURCE -Wall -Wextra -Werror $(shell pkg-config --cflags libtracecmd)

bench: lib plugins
	@.ci/install-packages trace-cmd pkg-config python3 time libtraceevent-dev libtracecmd-dev libtracefs-dev
	@$(MAKE) --no-print-directory --silent $(BUILD)/bench/calls
	@$(BENCH) library $(BUILD)/bench/calls $(BUILD)/lib $(TRACE) $(RUNNER)

bench-compiles: $(BUILD)/bench/calls

$(BUILD)/bench/calls: capi-tests/bench/calls.c
	@mkdir -p $(@D)
	$(CC) $(BENCH_FLAGS) -o $@ $< $$(pkg-config --libs libtracecmd) -ltraceevent -ldl

LENGTHEN = $(CARGO) run --locked --release -p tep --example lengthen --
BENCH_TEP = $(SHARED)/tools/peer $(BUILD)/bin/tep $(BUILD) $(SHARED)/corpus/bench.dat $(filter %.dat,$^)

$(BUILD)/bench-long.dat: $(SHARED)/corpus/bench.dat src/cli/examples/lengthen.rs
	@mkdir -p $(@D)
	$(LENGTHEN) $< 10 $@

# Millions of records of hundreds of kinds.
$(BUILD)/bench-wide.dat: $(SHARED)/corpus/x86_64-7.2/wide.dat src/cli/examples/lengthen.rs
	@mkdir -p $(@D)
	$(LENGTHEN) $< 300 $@

bench-tep: tep $(BUILD)/bench-long.dat
	$(BENCH) tep --job report --job json --job stat $(BENCH_TEP)
	$(BENCH) window $(BUILD)/bin/tep $(SHARED)/corpus/bench.dat $(BUILD)/bench-long.dat

bench-export: tep $(BUILD)/bench-long.dat $(BUILD)/bench-wide.dat
	$(BENCH) tep --job json --job ctf --job parquet --job perfetto $(BENCH_TEP)
