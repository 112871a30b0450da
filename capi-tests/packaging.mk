# The source tarball, the Debian packages and their checks; see docs/packaging.md.
.PHONY: dist install-test toolchain-test toolchain-check newcomer-test debs reproducible-check i386-check swap-check live-check

DIST := $(BUILD)/libtraceevent-rs-$(VERSION).tar.gz
DEBS := $(BUILD)/debs
ROOTS ?= $(BUILD)/roots
PACKAGE_CHECKS := capi-tests/packaging

dist:
	CARGO='$(CARGO)' src/xtask/make-dist $(DIST)

check: install-test
install-test: all
	@$(PACKAGE_CHECKS)/footprint $(BUILD)/lib "$$($(CC) -print-prog-name=strip)" $(VERSION)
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

# The real-time flavour has the osnoise tracer.
$(ROOTS)/kernel.ready:
	$(SHARED)/tools/debian-root bookworm amd64 $(basename $@) linux-image-rt-amd64
	touch $@

debs: dist $(ROOTS)/builder.ready
	$(PACKAGE_CHECKS)/build-packages $(ROOTS)/builder $(DIST) $(DEBS)

i386-check: dist $(ROOTS)/builder.ready
	$(PACKAGE_CHECKS)/unpack $(DIST) $(ROOTS)/builder/build/i386
	$(PACKAGE_CHECKS)/in-root $(ROOTS)/builder make -C /build/i386 capi-test \
		CARGO_TARGET=i686-unknown-linux-gnu CC=i686-linux-gnu-gcc CXX=i686-linux-gnu-g++

# These three test what `make debs` last built.
reproducible-check:
	$(PACKAGE_CHECKS)/build-again $(ROOTS)/builder $(DIST)

swap-check: $(ROOTS)/system.ready
	$(PACKAGE_CHECKS)/swap $(ROOTS)/system $(DEBS) $(SHARED)

live-check: $(ROOTS)/system.ready $(ROOTS)/kernel.ready
	$(PACKAGE_CHECKS)/live $(ROOTS) $(DEBS) $(SHARED) $(BUILD)/live
