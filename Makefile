# The one entry point for building, testing and installing. Each part keeps its rules in a .mk
# file beside its source, and adds to the lists below.

# The release of libtraceevent whose interface this library has.
ABI_VERSION := 1.9.1
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

BUILD ?= build
SHARED ?= ../shared

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all help install uninstall check test corpus-check lint rust-test unpacked-peer clean FORCE

# Where plugins are looked for when none lie beside the loaded library: where they are to be
# installed, if that is known, and otherwise in the distribution's folder.
LIBDIR_IS_KNOWN := $(filter-out undefined,$(origin PREFIX) $(origin LIBDIR))
SYSTEM_LIBDIR = $(abspath /usr/lib/$(or $(shell $(CC) -print-multiarch 2>/dev/null), \
	$(shell $(CC) -print-multi-os-directory 2>/dev/null)))
COMPILED_PLUGINDIR = $(or $(PLUGINDIR),$(if $(LIBDIR_IS_KNOWN),$(LIBDIR),$(SYSTEM_LIBDIR))/traceevent/plugins)

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man

include src/toolchain.mk

# These compare with trace-cmd's output, which has to be the same in every run.
STEADY_TRACE_CMD := $(BUILD)/zeroed_empty_blocks.so
TRACE_CMD_CHECKS := $(addsuffix -corpus-check,capi cli file plugins)
$(TRACE_CMD_CHECKS): export LD_PRELOAD = $(abspath $(STEADY_TRACE_CMD))
corpus-check $(TRACE_CMD_CHECKS): $(STEADY_TRACE_CMD)
$(STEADY_TRACE_CMD): capi-tests/support/zeroed_empty_blocks.c
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Wextra -Werror -fPIC -shared -o $@ $<

# `peer` unpacks a Debian release on its first use, which tests that run side by side cannot share.
$(TRACE_CMD_CHECKS): unpacked-peer
unpacked-peer:
	env -u LD_PRELOAD $(SHARED)/tools/peer forky true

include $(wildcard src/*/*.mk) $(wildcard capi-tests/*.mk)

define HELP
Try it. These four say which Debian packages they lack, and install them.
  make demo [TRACE=FILE]     Print the start of a trace with the system's trace-cmd on this library
  make compare TRACE=FILE    Run trace-cmd on both libraries: the time, and the lines that differ
  make bench TRACE=FILE      Time each call on both libraries
  make test                  Run the linters, and every test that needs no corpus and no root

Build and install; see docs/packaging.md.
  make                       Build everything in $(BUILD). The parts are lib, plugins, man and tep
  make static                Build a tep that needs no shared library
  make check                 Run the tests that a distribution can run. It installs nothing
  make install, uninstall    They take DESTDIR, PREFIX and LIBDIR
  make dist                  Pack a source tarball that builds offline
  make clean

Change it; see docs/contributing.md and docs/testing.md.
  make lint, rust-test, capi-test, plugins-test, python-test    Parts of make test
  make headers               Write the headers again, after a change to an export
  make corpus-check          Compare with libtraceevent 1.9.0 and the kernel, on the corpus in SHARED
  make fuzz                  Run the fuzz targets
  make tracing-check         Run tep stream, record and snapshot on three kernels under QEMU. It needs root
  make perfetto-check, spark-check, python-package-check    Give the outputs to their largest readers

Release it; see docs/packaging.md.
  make toolchain-check       Build with Arch's and Fedora's flags, clang, lld and mold
  make debs, rpms            Build packages in a Debian root. These and the next need root
  make swap-check, live-check, reproducible-check, packaged-crates-check
  make i386-check, aarch64-check, musl-check
endef

help:
	@: $(info $(HELP))

# Everything that needs no recordings. `check` is the part that a distribution's own Rust can run,
# and installs nothing.
test:
	@$(REQUIRE_RUST) fmt clippy
	@.ci/install-packages $$(sed 's/#.*//' .ci/packages)
	$(MAKE) lint check python-test capi-races toolchain-test compare-test newcomer-test RUST_TEST_FLAGS=

check: rust-test

# The comparison with gcc needs its -m32 and -m64, which most architectures lack. `test` runs it.
RUST_TEST_FLAGS ?= --skip against_gcc::
rust-test:
	@$(REQUIRE_RUST)
	$(CARGO) test --locked --workspace -- $(RUST_TEST_FLAGS)

SOURCES = find . -type f -not -path './.git/*' -not -path './$(BUILD)/*' -not -path '*/target/*' -not -path './vendor/*'
SHELL_SCRIPTS = $(shell $(SOURCES) -exec grep -lE '^\#!.*(/|env )(ba)?sh$$' {} +)
PYTHON_SCRIPTS = $(shell $(SOURCES) -name '*.py')

# The Python module needs a newer mypy than Debian 12 has, so `python-test` checks its types.
lint:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	$(CC) -fsyntax-only -Wall -Wextra -Werror $(SHIM_SOURCES)
	shellcheck $(SHELL_SCRIPTS)
	flake8 --max-line-length 120 $(PYTHON_SCRIPTS)
	for folder in $(filter-out ./src/python/t%,$(sort $(dir $(PYTHON_SCRIPTS)))); do \
		mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy $$folder*.py || exit; done

clean:
	rm -rf $(BUILD) $(CARGO_TARGET_DIR)
