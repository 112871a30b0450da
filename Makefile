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
.PHONY: all install check test corpus-check lint rust-test clean FORCE

include $(wildcard src/*/*.mk) $(wildcard capi-tests/*.mk)

all: lib
install: install-lib
check: rust-test

rust-test:
	$(CARGO) test --locked --workspace

clean:
	rm -rf $(BUILD) $(CARGO_TARGET_DIR)
