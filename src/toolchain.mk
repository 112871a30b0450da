# The compilers and their flags, for all parts; see docs/packaging.md.

# A run that only installs takes these from the last build, unless they are given again. So
# `sudo make install`, which has neither the user's variables nor cargo, builds nothing.
RUST_SETTINGS := CARGO_TARGET CARGO_FLAGS CRATES PROFILE RUSTFLAGS
C_SETTINGS := CC CPPFLAGS CFLAGS LDFLAGS
SETTINGS := $(RUST_SETTINGS) $(C_SETTINGS) PARQUET PLUGINDIR COMPILED_PLUGINDIR STATIC
settings = $(addprefix $(BUILD)/settings/,$1)
is_given = $(filter-out default undefined,$(origin $1))
quoted = '$(subst ','\'',$1)'

ONLY_INSTALLING := $(if $(filter-out install install-lib install-plugins install-man install-tep, \
	$(or $(MAKECMDGOALS),all)),,yes)
ifneq ($(CARGO_BUILD_TARGET),)
CARGO_TARGET ?= $(CARGO_BUILD_TARGET)
endif
ifdef ONLY_INSTALLING
$(foreach name,$(SETTINGS),$(if $(call is_given,$(name)),,$(if $(wildcard $(call settings,$(name))), \
	$(eval $(name) := $$(shell cat $(call settings,$(name)))))))
endif

# Each file changes only with its variable, so what depends on it is rebuilt just then.
$(call settings,$(SETTINGS)): $(BUILD)/settings/%: FORCE
	@mkdir -p $(@D)
	@printf '%s\n' $(call quoted,$($*)) | cmp -s - $@ || { rm -f $@; printf '%s\n' $(call quoted,$($*)) >$@; }

# ---- C ----

OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
READELF ?= $(shell $(CC) -print-prog-name=readelf)
ifeq ($(origin AR),default)
AR = $(shell $(CC) -print-prog-name=ar)
endif

# C is always linked with Rust's machine code, and often by a linker that cannot read the C
# compiler's bytecode. Such objects would be left out without an error, so -flto is overridden.
C_FLAGS = $(strip $(CPPFLAGS) $(CFLAGS) $(if $(filter -g%,$(CFLAGS)),-ffile-prefix-map=$(CURDIR)=.) -fno-lto)
LINK_FLAGS = $(strip $(LDFLAGS) -fno-lto)
C_INPUTS := $(call settings,$(C_SETTINGS))

# ---- Rust ----

CARGO ?= cargo
CARGO_HOME ?= $(HOME)/.cargo
CARGO_TARGET_DIR ?= target
PROFILE ?= release
export CARGO_TARGET_DIR CC
# It has become CARGO_TARGET, which leaves out the tools that run on this machine.
unexport CARGO_BUILD_TARGET

REQUIRE_RUST = CARGO='$(CARGO)' .ci/require-rust
# Naming even the host's triple keeps the flags below from build scripts and macros.
TRIPLE = $(or $(CARGO_TARGET),$(shell $(CARGO) -vV 2>/dev/null | sed -n 's/^host: //p'))
CARGO_OUT = $(CARGO_TARGET_DIR)/$(TRIPLE)

# Cargo knows what is out of date, but an installation must not have to ask it.
RUST_INPUTS := $(call settings,$(RUST_SETTINGS)) $(if $(ONLY_INSTALLING),Cargo.toml $(wildcard Cargo.lock) \
	$(shell find src -path src/fuzz -prune -o -type f \( -path '*/src/*' -o -name Cargo.toml \) -print),FORCE)

# What is installed names no folder of the machine that built it.
STANDALONE := $(abspath $(CARGO_TARGET_DIR))/standalone
RENAMED_FOLDERS := $(CURDIR)=. $(CARGO_HOME)=cargo tree=. $(patsubst %,$(STANDALONE)/%=.,capi shell cli)
# For musl, Rust links the C library statically unless it is told not to.
RUSTC_FLAGS = $(if $(findstring musl,$(TRIPLE)),-Ctarget-feature=-crt-static) $(RUSTFLAGS) \
	$(addprefix --remap-path-prefix=,$(RENAMED_FOLDERS))

CARGO_CRATES = $(CARGO) $(if $(CRATES),--offline --config 'source.crates-io.replace-with="packaged"' \
	--config 'source.packaged.directory="$(abspath $(CRATES))"')
CARGO_BUILD = env -u RUSTFLAGS $(CARGO_CRATES) --config 'build.rustflags=[$(foreach flag,$(RUSTC_FLAGS),"$(flag)",)]'

# $(call prepare,FOLDER[,OPTIONS]) gives the crate in FOLDER a workspace that needs no other part's
# dependencies, and $(call manifest,FOLDER) selects that workspace.
prepare = $(REQUIRE_RUST) && \
	src/xtask/standalone $(STANDALONE)/$(notdir $1) $1 '$2' $(if $(CRATES),,$(wildcard Cargo.lock))
manifest = --manifest-path $(STANDALONE)/$(notdir $1)/Cargo.toml

# $(call update,FROM,TO) copies a file that Cargo made, if it has changed.
update = mkdir -p $(dir $2) && { cmp -s $1 $2 || { cp $1 $2.new && mv -f $2.new $2; }; }
