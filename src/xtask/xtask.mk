# The headers and the man pages, both generated from the facade's source.

XTASK := $(CARGO_TARGET_DIR)/debug/xtask
BUILD_XTASK = $(call prepare,src/xtask) && env -u RUSTFLAGS $(CARGO_CRATES) build --quiet $(call manifest,src/xtask) -p xtask
XTASK_CHECKS := src/xtask/checks
# The headers declare these too, so they have man pages.
UNEXPORTED_FUNCTIONS := tep_is_bigendian tep_plugin_kvm_get_func tep_plugin_kvm_put_func
# An installation for the checks to build against.
STAGE := $(abspath $(BUILD))/stage

.PHONY: xtask headers headers-check headers-test headers-corpus-check man man-test install-man uninstall-man
all: man
install: install-man
uninstall: uninstall-man

xtask:
	@$(BUILD_XTASK)

headers: xtask
	$(XTASK) headers include/traceevent

headers-check: xtask
	rm -rf $(BUILD)/headers && $(XTASK) headers $(BUILD)/headers
	@diff -ru include/traceevent $(BUILD)/headers || { echo "Run 'make headers'." >&2; false; }

man: $(BUILD)/man/written
$(BUILD)/man/written: $(RUST_INPUTS) docs/c-api.md $(wildcard src/xtask/headers/*)
	@$(BUILD_XTASK)
	rm -rf $(@D)/man3 && $(XTASK) man $(@D)/man3 $(ABI_VERSION)
	@touch $@

install-man: man
	install -d $(DESTDIR)$(MANDIR)/man3
	install -m 644 $(BUILD)/man/man3/*.3 $(DESTDIR)$(MANDIR)/man3

uninstall-man:
	for page in libtraceevent $(UNEXPORTED_FUNCTIONS) $$(cut -d' ' -f1 src/capi/exports.txt); do \
		rm -f $(DESTDIR)$(MANDIR)/man3/$$page.3; done

headers-test: lib
	@rm -rf $(STAGE)/headers
	@$(MAKE) -s -o lib install-lib DESTDIR= PREFIX=$(STAGE)/headers LIBDIR=$(STAGE)/headers/lib \
		INCLUDEDIR=$(STAGE)/headers/include
	CXX='$(CXX)' $(XTASK_CHECKS)/build-against $(STAGE)/headers src/capi/exports.txt $(VERSION)

man-test: man
	@rm -rf $(STAGE)/man
	@$(MAKE) -s -o man install-man DESTDIR= MANDIR=$(STAGE)/man
	$(XTASK_CHECKS)/man-pages $(STAGE)/man src/capi/exports.txt $(UNEXPORTED_FUNCTIONS)

headers-corpus-check:
	CXX='$(CXX)' $(XTASK_CHECKS)/same-as-original $(SHARED) include/traceevent src/capi/exports.txt

check: headers-check headers-test man-test
corpus-check: headers-corpus-check
