# The source tarball, the packages and their checks; see docs/packaging.md.
.PHONY: dist install-test toolchain-test toolchain-check newcomer-test debs rpms
.PHONY: reproducible-check swap-check live-check i386-check aarch64-check musl-check packaged-crates-check

DIST := $(BUILD)/libtraceevent-rs-$(VERSION).tar.gz
DEBS := $(BUILD)/debs
ROOTS ?= $(BUILD)/roots
PACKAGE_CHECKS := capi-tests/packaging

# Our own builds keep to this. A distribution's machine, compiler or flags may give more, which is no fault.
test debs: export SIZE_LIMIT := 1500000

dist:
	CARGO='$(CARGO)' src/xtask/make-dist $(DIST)

check: install-test
install-test: all
	@$(PACKAGE_CHECKS)/footprint $(BUILD)/lib "$$($(CC) -print-prog-name=strip)" $(VERSION) $(SIZE_LIMIT)
	@MAKE='$(MAKE)' $(PACKAGE_CHECKS)/install-uninstall $(abspath $(BUILD))

toolchain-test: TOOLCHAINS = lto fat-lto lld incomplete
toolchain-check: TOOLCHAINS = arch fedora clang mold lto fat-lto lld incomplete
toolchain-test toolchain-check: lib plugins
	@MAKE='$(MAKE)' $(PACKAGE_CHECKS)/toolchains $(BUILD) $(TOOLCHAINS)

newcomer-test:
	@MAKE='$(MAKE)' $(PACKAGE_CHECKS)/newcomer

# The rest needs root on x86-64, and a Debian mirror the first time.

$(ROOTS)/builder.ready:
	$(PACKAGE_CHECKS)/make-builder $(basename $@)
	touch $@

$(ROOTS)/system.ready:
	$(PACKAGE_CHECKS)/make-system $(SHARED) $(basename $@)
	touch $@

$(ROOTS)/crates.ready: $(PACKAGE_CHECKS)/make-crates-root
	$< $(SHARED) $(basename $@)
	touch $@

# The real-time flavour has the osnoise tracer.
$(ROOTS)/kernel.ready:
	$(SHARED)/tools/debian-root bookworm amd64 $(basename $@) linux-image-rt-amd64
	touch $@

debs: dist $(ROOTS)/builder.ready
	$(PACKAGE_CHECKS)/build-packages $(ROOTS)/builder $(DIST) $(DEBS)

rpms: dist $(ROOTS)/builder.ready
	$(PACKAGE_CHECKS)/build-rpms $(ROOTS)/builder $(DIST) $(BUILD)/rpms

i386-check aarch64-check musl-check: %-check: dist $(ROOTS)/builder.ready
	$(PACKAGE_CHECKS)/cross $(ROOTS)/builder $(DIST) $*

packaged-crates-check: dist $(ROOTS)/crates.ready
	$(PACKAGE_CHECKS)/packaged-crates $(ROOTS)/crates $(DIST)

# These three test what `make debs` last built.
reproducible-check:
	$(PACKAGE_CHECKS)/build-again $(ROOTS)/builder $(DIST)

swap-check: $(ROOTS)/system.ready
	$(PACKAGE_CHECKS)/swap $(ROOTS)/system $(DEBS) $(SHARED)

live-check: $(ROOTS)/system.ready $(ROOTS)/kernel.ready
	$(PACKAGE_CHECKS)/live $(ROOTS) $(DEBS) $(SHARED) $(BUILD)/live
