# The tep command; see docs/tep.md.
.PHONY: tep static install-tep cli-corpus-check bench-tep
all: tep
install: install-tep
corpus-check: cli-corpus-check

DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
READELF ?= $(shell $(CC) -print-prog-name=readelf)

TEP := $(BUILD)/bin/tep
TEP_BUILD = $(CARGO) build $(CARGO_FLAGS) --profile $(PROFILE) -p tep
TEP_OUT = $(CARGO_OUT)/$(PROFILE)
# A tep that runs on this machine, to write the man pages and the completions.
HOST_TEP = $(if $(CARGO_TARGET),$(CARGO) run --locked --quiet -p tep --,$(TEP))

ifdef STATIC
# With a target named, the flag does not reach the build scripts and macros.
TEP_TRIPLE := $(or $(CARGO_TARGET),$(shell $(CARGO) -vV | sed -n 's/^host: //p'))
TEP_BUILD = RUSTFLAGS='$(RUSTFLAGS) -C target-feature=+crt-static' \
	$(CARGO) build $(CARGO_FLAGS) --target $(TEP_TRIPLE) --profile $(PROFILE) -p tep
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
	install -D -m 755 $(TEP) $(DESTDIR)$(BINDIR)/tep
	install -d $(DESTDIR)$(MANDIR)/man1 $(addprefix $(DESTDIR)$(DATADIR)/,\
		bash-completion/completions zsh/vendor-completions fish/vendor_completions.d)
	$(HOST_TEP) man $(DESTDIR)$(MANDIR)/man1
	$(HOST_TEP) completions bash >$(DESTDIR)$(DATADIR)/bash-completion/completions/tep
	$(HOST_TEP) completions zsh >$(DESTDIR)$(DATADIR)/zsh/vendor-completions/_tep
	$(HOST_TEP) completions fish >$(DESTDIR)$(DATADIR)/fish/vendor_completions.d/tep.fish

cli-corpus-check: tep lib plugins
	SHARED=$(abspath $(SHARED)) TEP=$(abspath $(TEP)) TEP_LIB=$(abspath $(BUILD)/lib) \
		$(CARGO) test --locked -p tep --test cli -- --ignored

$(BUILD)/bench-long.dat: $(SHARED)/corpus/bench.dat src/cli/examples/lengthen.rs
	@mkdir -p $(@D)
	$(CARGO) run --locked --release -p tep --example lengthen -- $< 10 $@

bench-tep: tep $(BUILD)/bench-long.dat
	python3 -B src/cli/bench.py $(SHARED) $(TEP) $(BUILD)/bench-long.dat
