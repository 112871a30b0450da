# The standard plugins. Cargo makes one static archive of them all, and each link keeps one.

PLUGIN_NAMES := cfg80211 function futex hrtimer jbd2 kmem kvm mac80211 net sched_switch scsi tlb xen
PLUGIN_FOLDER := $(BUILD)/lib/traceevent/plugins
PLUGIN_FILES := $(PLUGIN_NAMES:%=$(PLUGIN_FOLDER)/plugin_%.so)
PLUGIN_ARCHIVE := $(BUILD)/obj/libtep_plugin_shell.a
PLUGIN_SHELL := src/plugins/shell

.PHONY: plugins install-plugins uninstall-plugins
all: plugins
install: install-plugins
uninstall: uninstall-plugins

plugins: $(PLUGIN_FILES)

$(PLUGIN_ARCHIVE): $(BUILD)/obj/plugins.checked ;
$(BUILD)/obj/plugins.checked: $(RUST_INPUTS)
	@$(call prepare,$(PLUGIN_SHELL))
	$(CARGO_BUILD) rustc $(call manifest,$(PLUGIN_SHELL)) -p tep-plugin-shell --crate-type staticlib \
		--target $(TRIPLE) --profile plugins $(CARGO_FLAGS)
	@$(call update,$(CARGO_OUT)/plugins/libtep_plugin_shell.a,$(PLUGIN_ARCHIVE)) && touch $@

$(PLUGIN_FOLDER)/plugin_%.so: $(PLUGIN_SHELL)/entry.c $(PLUGIN_SHELL)/exports.map $(PLUGIN_ARCHIVE) $(C_INPUTS) \
		$(BUILD)/lib/libtraceevent.so.1
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Wextra -Wl,-z,defs $(C_FLAGS) $(LINK_FLAGS) -fPIC -shared -DPLUGIN=tep_standard_$* -DIS_$* \
		-Wl,--version-script=$(PLUGIN_SHELL)/exports.map,-u,tep_plugin_loader,-u,tep_plugin_unloader \
		-Wl,--gc-sections,--as-needed,-z,relro,-z,now \
		-o $@ $< $(PLUGIN_ARCHIVE) $(BUILD)/lib/libtraceevent.so.1

install-plugins: plugins
	install -d $(DESTDIR)$(LIBDIR)/traceevent/plugins
	install -m 755 $(PLUGIN_FILES) $(DESTDIR)$(LIBDIR)/traceevent/plugins

uninstall-plugins:
	rm -f $(PLUGIN_NAMES:%=$(DESTDIR)$(LIBDIR)/traceevent/plugins/plugin_%.so)
	rmdir $(DESTDIR)$(LIBDIR)/traceevent/plugins $(DESTDIR)$(LIBDIR)/traceevent 2>/dev/null || true

PLUGIN_CHECKS := src/plugins/checks
PLUGIN_CHECK_CC = $(CC) -Wall -Wextra -Werror -Iinclude/traceevent $(CFLAGS) $(LDFLAGS) -o $@ $<

$(BUILD)/plugin-checks/replay: $(PLUGIN_CHECKS)/replay.c $(BUILD)/lib/libtraceevent.so.1
	@mkdir -p $(@D)
	$(PLUGIN_CHECK_CC) -rdynamic $(BUILD)/lib/libtraceevent.so.1 -ldl

$(BUILD)/plugin-checks/lifetime: $(PLUGIN_CHECKS)/lifetime.c
	@mkdir -p $(@D)
	$(PLUGIN_CHECK_CC) -pthread -ldl

.PHONY: plugins-test plugins-corpus-check
check: plugins-test
corpus-check: plugins-corpus-check

plugins-test: plugins $(BUILD)/plugin-checks/replay $(BUILD)/plugin-checks/lifetime
	python3 -B $(PLUGIN_CHECKS)/standalone.py $(BUILD)/lib $(BUILD)/plugin-checks/replay
	$(BUILD)/plugin-checks/lifetime $(abspath $(BUILD))/lib
	valgrind -q --error-exitcode=1 --leak-check=full --show-leak-kinds=definite,indirect \
		--errors-for-leak-kinds=definite,indirect $(BUILD)/plugin-checks/lifetime $(abspath $(BUILD))/lib

plugins-corpus-check: plugins $(BUILD)/plugin-checks/replay
	python3 -B $(PLUGIN_CHECKS)/against_debian.py $(SHARED) $(BUILD)/lib $(BUILD)/plugin-checks/replay
