# The tep command; see docs/tep.md.
.PHONY: tep tep-files static install-tep uninstall-tep cli-corpus-check
all: tep tep-files
install: install-tep
uninstall: uninstall-tep
corpus-check: cli-corpus-check

# Debian's folder. Most other distributions have site-functions.
ZSHDIR ?= $(DATADIR)/zsh/vendor-completions
PARQUET ?= yes

TEP := $(BUILD)/bin/tep
TEP_FILES := $(BUILD)/tep-files
TEP_OPTIONS = $(if $(filter yes,$(PARQUET)),,$(if $(filter no,$(PARQUET)),default-features = false, \
	$(error PARQUET is yes or no, not '$(PARQUET)')))
LINKER = $(filter-out %ccache %distcc,$(CC))
# A tep that runs on this machine, to write the man pages and the completions.
HOST_TEP = $(if $(CARGO_TARGET),$(CARGO_TARGET_DIR)/debug/tep,$(TEP))

tep: $(TEP)
tep-files: $(TEP_FILES)/written

$(TEP): $(BUILD)/obj/tep.checked ;
$(BUILD)/obj/tep.checked: RUSTC_FLAGS += $(if $(STATIC),-Ctarget-feature=+crt-static)
$(BUILD)/obj/tep.checked: $(RUST_INPUTS) $(C_INPUTS) $(call settings,PARQUET STATIC)
	@$(call prepare,src/cli,$(TEP_OPTIONS))
	CFLAGS=$(call quoted,$(C_FLAGS)) $(CARGO_BUILD) rustc $(call manifest,src/cli) -p tep --bin tep \
		--target $(TRIPLE) --profile $(PROFILE) $(CARGO_FLAGS) \
		-- -Clinker=$(firstword $(LINKER)) $(addprefix -Clink-arg=,$(wordlist 2,99,$(LINKER)) $(LINK_FLAGS))
	@$(call update,$(CARGO_OUT)/$(PROFILE)/tep,$(TEP))
	@mkdir -p $(@D) && touch $@

static:
	@$(MAKE) --no-print-directory tep STATIC=1
	$(READELF) --program-headers --dynamic $(TEP) >$(BUILD)/tep.elf
	! grep -E 'NEEDED|INTERP' $(BUILD)/tep.elf

$(TEP_FILES)/written: $(TEP)
	$(if $(CARGO_TARGET),env -u CC -u CFLAGS -u AR -u RUSTFLAGS $(CARGO_CRATES) build $(call manifest,src/cli) -p tep)
	rm -rf $(@D) && mkdir -p $(@D)/man1
	$(HOST_TEP) man $(@D)/man1
	for shell in bash zsh fish; do $(HOST_TEP) completions $$shell >$(@D)/$$shell || exit; done
	@touch $@

install-tep: tep tep-files
	install -D -m 755 $(TEP) $(DESTDIR)$(BINDIR)/tep
	install -d $(DESTDIR)$(MANDIR)/man1
	install -m 644 $(TEP_FILES)/man1/*.1 $(DESTDIR)$(MANDIR)/man1
	install -D -m 644 $(TEP_FILES)/bash $(DESTDIR)$(DATADIR)/bash-completion/completions/tep
	install -D -m 644 $(TEP_FILES)/zsh $(DESTDIR)$(ZSHDIR)/_tep
	install -D -m 644 $(TEP_FILES)/fish $(DESTDIR)$(DATADIR)/fish/vendor_completions.d/tep.fish

uninstall-tep:
	rm -f $(DESTDIR)$(BINDIR)/tep $(DESTDIR)$(MANDIR)/man1/tep.1 $(DESTDIR)$(MANDIR)/man1/tep-*.1 $(DESTDIR)$(ZSHDIR)/_tep
	rm -f $(addprefix $(DESTDIR)$(DATADIR)/,bash-completion/completions/tep fish/vendor_completions.d/tep.fish)

cli-corpus-check: tep lib plugins
	SHARED=$(abspath $(SHARED)) TEP=$(abspath $(TEP)) TEP_LIB=$(abspath $(BUILD)/lib) \
		$(CARGO) test --locked --workspace --test cli -- --ignored
	SHARED=$(abspath $(SHARED)) $(CARGO) test --locked --quiet --workspace --lib glossary -- --ignored
