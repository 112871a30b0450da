# The tep command; see docs/tep.md.
.PHONY: tep static install-tep uninstall-tep cli-corpus-check bench-tep
all: tep
install: install-tep
uninstall: uninstall-tep
corpus-check: cli-corpus-check

DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
READELF ?= $(shell $(CC) -print-prog-name=readelf)

TEP := $(BUILD)/bin/tep
TEP_FILES := $(BUILD)/tep-files
TEP_BUILD = $(CARGO_BUILD) build $(CARGO_FLAGS) --profile $(PROFILE) -p tep
TEP_OUT = $(CARGO_OUT)/$(PROFILE)
# A tep that runs on this machine, to write the man pages and the completions.
HOST_TEP = $(if $(CARGO_TARGET),env -u CC -u CFLAGS -u AR $(CARGO) run --locked --quiet -p tep --,$(TEP))

ifdef STATIC
# With a target named, the flag does not reach the build scripts and macros.
TEP_TRIPLE := $(or $(CARGO_TARGET),$(shell $(CARGO) -vV | sed -n 's/^host: //p'))
tep: RUSTC_FLAGS += , "-Ctarget-feature=+crt-static"
TEP_BUILD = $(CARGO_BUILD) build $(CARGO_FLAGS) --target $(TEP_TRIPLE) --profile $(PROFILE) -p tep
TEP_OUT = $(CARGO_TARGET_DIR)/$(TEP_TRIPLE)/$(PROFILE)
endif

tep:
	$(TEP_BUILD)
	install -D -m 755 $(TEP_OUT)/tep $(TEP)

static:
	@$(MAKE) --no-print-directory tep STATIC=1
	$(READELF) --program-headers --dynamic $(TEP) >$(BUILD)/tep.elf
	! grep -E 'NEEDED|INTERP' $(BUILD)/tep.elf

install-tep: tep
	rm -rf $(TEP_FILES) && mkdir -p $(TEP_FILES)/man1
	$(HOST_TEP) man $(TEP_FILES)/man1
	for shell in bash zsh fish; do $(HOST_TEP) completions $$shell >$(TEP_FILES)/$$shell || exit; done
	install -D -m 755 $(TEP) $(DESTDIR)$(BINDIR)/tep
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man1 $(TEP_FILES)/man1/*.1
	install -D -m 644 $(TEP_FILES)/bash $(DESTDIR)$(DATADIR)/bash-completion/completions/tep
	install -D -m 644 $(TEP_FILES)/zsh $(DESTDIR)$(DATADIR)/zsh/vendor-completions/_tep
	install -D -m 644 $(TEP_FILES)/fish $(DESTDIR)$(DATADIR)/fish/vendor_completions.d/tep.fish

uninstall-tep:
	rm -f $(DESTDIR)$(BINDIR)/tep $(DESTDIR)$(MANDIR)/man1/tep.1 $(DESTDIR)$(MANDIR)/man1/tep-*.1
	rm -f $(addprefix $(DESTDIR)$(DATADIR)/,bash-completion/completions/tep zsh/vendor-completions/_tep \
		fish/vendor_completions.d/tep.fish)

cli-corpus-check: tep lib plugins
	SHARED=$(abspath $(SHARED)) TEP=$(abspath $(TEP)) TEP_LIB=$(abspath $(BUILD)/lib) \
		$(CARGO) test --locked -p tep --test cli -- --ignored

$(BUILD)/bench-long.dat: $(SHARED)/corpus/bench.dat src/cli/examples/lengthen.rs
	@mkdir -p $(@D)
	$(CARGO_BUILD) run --locked --release -p tep --example lengthen -- $< 10 $@

bench-tep: tep $(BUILD)/bench-long.dat
	python3 -B src/cli/bench.py $(SHARED) $(TEP) $(BUILD)/bench-long.dat
