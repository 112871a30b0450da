# The one entry point for building, testing and installing. Each part keeps its rules in a .mk
# file beside its source, and adds to the lists below.

# The release of libtraceevent whose interface this library has.
ABI_VERSION := 1.9.0

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
BINDIR ?= $(PREFIX)/bin
# Where plugins are looked for when none lie beside the loaded library: the distribution's folder.
PLUGINDIR ?= /usr/lib/$(shell $(CC) -print-multiarch)/traceevent/plugins

BUILD ?= build
SHARED ?= ../shared
CARGO ?= cargo
# A Rust target triple to cross-compile for; set CC to match.
CARGO_TARGET ?=
CARGO_TARGET_DIR ?= target
PROFILE ?= release
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
CARGO_FLAGS += --locked $(if $(CARGO_TARGET),--target $(CARGO_TARGET))
CARGO_OUT := $(CARGO_TARGET_DIR)$(if $(CARGO_TARGET),/$(CARGO_TARGET))
export CARGO_TARGET_DIR CC CFLAGS

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all install check test corpus-check lint rust-test demo clean FORCE

include $(wildcard src/*/*.mk) $(wildcard capi-tests/*.mk)

all: lib
install: install-lib

# Shows the distribution's own trace-cmd printing a trace through this library.
demo:
	@.ci/install-packages gcc libc6-dev binutils trace-cmd
	@$(MAKE) --no-print-directory --silent lib plugins
	@capi-tests/demo $(BUILD)/lib capi-tests/fixtures/markers.dat

# Everything that needs no recordings. `check` is the same tests, and installs nothing.
test:
	@.ci/install-packages $$(sed 's/#.*//' .ci/packages)
	$(MAKE) lint check

check: rust-test

rust-test:
	$(CARGO) test --locked --workspace

SOURCES = find . -type f -not -path './.git/*' -not -path './$(BUILD)/*' -not -path '*/target/*' -not -path './vendor/*'
SHELL_SCRIPTS = $(shell $(SOURCES) -exec grep -lE '^\#!.*(/|env )(ba)?sh$$' {} +)
PYTHON_SCRIPTS = $(shell $(SOURCES) -name '*.py')

lint:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	$(CC) -fsyntax-only -Wall -Wextra -Werror src/capi/shim/*.c
	shellcheck $(SHELL_SCRIPTS)
	flake8 --max-line-length 120 $(PYTHON_SCRIPTS)
	for folder in $(sort $(dir $(PYTHON_SCRIPTS))); do \
		mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy $$folder*.py || exit; done

clean:
	rm -rf $(BUILD) $(CARGO_TARGET_DIR)
