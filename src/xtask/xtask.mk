# The headers and the man pages, both generated from the facade's source.

MANDIR ?= $(PREFIX)/share/man
XTASK := $(CARGO) run --quiet --locked -p xtask --
XTASK_CHECKS := src/xtask/checks
# An installation for the checks to build against.
STAGE := $(abspath $(BUILD))/stage

.PHONY: headers headers-check headers-test headers-corpus-check man man-test install-man uninstall-man
install: install-man
uninstall: uninstall-man

headers:
	$(XTASK) headers include/traceevent

headers-check:
	rm -rf $(BUILD)/headers && $(XTASK) headers $(BUILD)/headers
	@diff -ru include/traceevent $(BUILD)/headers || { echo "Run 'make headers'." >&2; false; }

man:
	rm -rf $(BUILD)/man/man3 && $(XTASK) man $(BUILD)/man/man3 $(ABI_VERSION)

install-man: man
	install -d $(DESTDIR)$(MANDIR)/man3
	install -m 644 $(BUILD)/man/man3/*.3 $(DESTDIR)$(MANDIR)/man3

uninstall-man:
	for page in libtraceevent $$(cut -d' ' -f1 src/capi/exports.txt); do rm -f $(DESTDIR)$(MANDIR)/man3/$$page.3; done

headers-test: lib
	@rm -rf $(STAGE)/headers
	@$(MAKE) -s -o lib install-lib DESTDIR= PREFIX=$(STAGE)/headers LIBDIR=$(STAGE)/headers/lib \
		INCLUDEDIR=$(STAGE)/headers/include
	CXX='$(CXX)' $(XTASK_CHECKS)/build-against $(STAGE)/headers src/capi/exports.txt

man-test: man
	@rm -rf $(STAGE)/man
	@$(MAKE) -s -o man install-man DESTDIR= MANDIR=$(STAGE)/man
	$(XTASK_CHECKS)/man-pages $(STAGE)/man src/capi/exports.txt

headers-corpus-check:
	CXX='$(CXX)' $(XTASK_CHECKS)/same-as-original $(SHARED) include/traceevent src/capi/exports.txt

check: headers-check headers-test man-test
corpus-check: headers-corpus-check
