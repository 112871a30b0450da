# Live tracing, tried on real kernels in emulated guests; see docs/testing.md.
# It needs root on x86-64, QEMU, and a Debian mirror the first time.
TRACING_SUITES ?= bookworm trixie forky
TRACING_CHECKS := $(addprefix tracing-check-,$(TRACING_SUITES))
ROOTS ?= $(BUILD)/roots
.PHONY: tracing-check $(TRACING_CHECKS)

tracing-check: $(TRACING_CHECKS)
$(TRACING_CHECKS): tracing-check-%: static lib plugins unpacked-peer $(ROOTS)/tracing-%.ready
	src/live/checks/boot $(ROOTS)/tracing-$* $(TEP) $(BUILD)/lib $(SHARED) $(BUILD)/tracing/$*
	python3 -B src/live/checks/verdict.py $(TEP) $(SHARED) $(BUILD)/tracing/$*

.PRECIOUS: $(ROOTS)/tracing-%.ready
$(ROOTS)/tracing-%.ready:
	$(SHARED)/tools/debian-root $* amd64 $(basename $@) linux-image$(if $(filter bookworm,$*),-rt)-amd64 \
		busybox-static kmod trace-cmd btrfs-progs
	touch $@
