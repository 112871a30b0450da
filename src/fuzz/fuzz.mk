# Fuzzing; see docs/limits.md. The package has a workspace of its own.
.PHONY: fuzz fuzz-replay fuzz-lint
check: fuzz-replay
lint: fuzz-lint

FUZZ_DIR := src/fuzz
FUZZ_TARGET ?= $(basename $(notdir $(wildcard $(FUZZ_DIR)/fuzz_targets/*.rs)))
FUZZ_SECONDS ?= 600
# More options for libFuzzer, or more folders of inputs.
FUZZ_FLAGS ?=
FUZZ_CARGO := --manifest-path $(FUZZ_DIR)/Cargo.toml

fuzz: $(FUZZ_TARGET:%=fuzz-run-%)

# Only `c_calls` reaches unsafe code, so only it pays for AddressSanitizer. The time and memory caps
# that count are in src/budget.rs; libFuzzer's catch a hang, and what the C library allocates.
fuzz-run-%: SANITIZER = $(if $(filter c_calls,$*),address,none)
fuzz-run-%: FORCE
	@$(CARGO) fuzz --version >/dev/null || { echo 'run: cargo install cargo-fuzz' >&2; false; }
	@mkdir -p $(FUZZ_DIR)/corpus/$*
	RUSTC_BOOTSTRAP=1 $(CARGO) fuzz run --fuzz-dir $(FUZZ_DIR) --sanitizer $(SANITIZER) \
		--codegen-units 4 --target-dir $(CARGO_TARGET_DIR)/fuzz-$(SANITIZER) $* \
		$(FUZZ_DIR)/corpus/$* $(wildcard $(FUZZ_DIR)/seeds/$* $(FUZZ_DIR)/findings/$*) -- \
		-max_total_time=$(FUZZ_SECONDS) -timeout=120 -rss_limit_mb=2048 -print_final_stats=1 \
		$(addprefix -dict=,$(wildcard $(FUZZ_DIR)/dictionaries/$*.dict)) $(FUZZ_FLAGS)

# The lock file is not enforced: it would go stale whenever a crate under test gains a dependency.
fuzz-replay:
	$(CARGO) test $(FUZZ_CARGO) --no-default-features --test replay

fuzz-lint:
	$(CARGO) fmt $(FUZZ_CARGO) --check
	$(CARGO) clippy $(FUZZ_CARGO) --all-targets -- -D warnings
