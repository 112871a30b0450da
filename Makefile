# The one entry point for building, testing and installing. Each part keeps its rules in a .mk
# file beside its source, and adds to the lists below.

# The release of libtraceevent whose interface this library has.
ABI_VERSION := 1.9.0

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
BINDIR ?= $(PREFIX)/bin
# Where plugins are looked for when none lie beside the loaded library: the distribution's folder.
PLUGINDIR ?= $(abspath /usr/lib/$(or $(shell $(CC) -print-multiarch 2>/dev/null), \
	$(shell $(CC) -print-multi-os-directory 2>/dev/null))/traceevent/plugins)

BUILD ?= build
SHARED ?= ../shared
CARGO ?= cargo
# A Rust target triple to cross-compile for; set CC to match.
CARGO_TARGET ?=
CARGO_TARGET_DIR ?= target
PROFILE ?= release
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
ifeq ($(origin AR),default)
AR = $(shell $(CC) -print-prog-name=ar)
endif

# What is installed is linked by CC with LDFLAGS, and names no folder of the machine that built it.
LINKER := $(filter-out %ccache %distcc,$(CC))
CARGO_HOME ?= $(HOME)/.cargo
RUSTC_FLAGS = $(foreach flag,$(RUSTFLAGS) -Clinker=$(firstword $(LINKER)) \
	$(addprefix -Clink-arg=,$(wordlist 2,99,$(LINKER)) $(LDFLAGS)),"$(flag)",) \
	"--remap-path-prefix=$(CURDIR)=.", "--remap-path-prefix=$(CARGO_HOME)=cargo"
C_FLAGS := $(strip $(CPPFLAGS) $(CFLAGS) $(if $(filter -g%,$(CFLAGS)),-ffile-prefix-map=$(CURDIR)=.))
CARGO_BUILD = env -u RUSTFLAGS CFLAGS='$(C_FLAGS)' $(CARGO) --config 'build.rustflags=[$(RUSTC_FLAGS)]'
CARGO_FLAGS += --locked $(if $(CARGO_TARGET),--target $(CARGO_TARGET))
CARGO_OUT := $(CARGO_TARGET_DIR)$(if $(CARGO_TARGET),/$(CARGO_TARGET))
export CARGO_TARGET_DIR CC

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all install uninstall check test corpus-check lint rust-test demo clean FORCE

# These compare with trace-cmd's output, which has to be the same in every run.
STEADY_TRACE_CMD := $(BUILD)/zeroed_empty_blocks.so
TRACE_CMD_CHECKS := $(addsuffix -corpus-check,capi cli file plugins)
$(TRACE_CMD_CHECKS): export LD_PRELOAD = $(abspath $(STEADY_TRACE_CMD))
corpus-check $(TRACE_CMD_CHECKS): $(STEADY_TRACE_CMD)
$(STEADY_TRACE_CMD): capi-tests/support/zeroed_empty_blocks.c
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Wextra -Werror -fPIC -shared -o $@ $<

include $(wildcard src/*/*.mk) $(wildcard capi-tests/*.mk) debian/packaging.mk

all: lib
install: install-lib
uninstall: uninstall-lib

# Shows the distribution's own trace-cmd printing a trace through this library.
demo:
	@.ci/install-packages gcc libc6-dev binutils trace-cmd
	@$(MAKE) --no-print-directory --silent lib plugins
	@capi-tests/demo $(BUILD)/lib capi-tests/fixtures/markers.dat

# Everything that needs no recordings. `check` is the part that a distribution's own Rust can run,
# and installs nothing.
test:
	@.ci/install-packages $$(sed 's/#.*//' .ci/packages)
	$(MAKE) lint check capi-races RUST_TEST_FLAGS=

check: rust-test

# The comparison with gcc needs its -m32 and -m64, which most architectures lack. `test` runs it.
RUST_TEST_FLAGS ?= --skip against_gcc::
rust-test:
	$(CARGO) test --locked --workspace -- $(RUST_TEST_FLAGS)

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
