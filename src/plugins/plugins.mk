# The standard plugins. Cargo makes one static archive of them all, and each link keeps one.

PLUGIN_NAMES := cfg80211 function futex hrtimer jbd2 kmem kvm mac80211 net sched_switch scsi tlb xen
PLUGIN_FOLDER := $(BUILD)/lib/traceevent/plugins
PLUGIN_FILES := $(PLUGIN_NAMES:%=$(PLUGIN_FOLDER)/plugin_%.so)
PLUGIN_ARCHIVE := $(CARGO_OUT)/plugins/libtep_plugin_shell.a
PLUGIN_SHELL := src/plugins/shell

.PHONY: plugins install-plugins
all: plugins
install: install-plugins

plugins: $(PLUGIN_FILES)

$(PLUGIN_ARCHIVE): FORCE
	$(CARGO) rustc $(CARGO_FLAGS) --profile plugins -p tep-plugin-shell --crate-type staticlib

$(PLUGIN_FOLDER)/plugin_%.so: $(PLUGIN_SHELL)/entry.c $(PLUGIN_SHELL)/exports.map $(PLUGIN_ARCHIVE) \
		$(BUILD)/lib/libtraceevent.so.1
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Wextra $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -fPIC -shared -DPLUGIN=tep_standard_$* -DIS_$* \
		-Wl,--version-script=$(PLUGIN_SHELL)/exports.map,-u,tep_plugin_loader,-u,tep_plugin_unloader \
		-Wl,--gc-sections,--as-needed,-z,defs,-z,relro,-z,now \
		-o $@ $< $(PLUGIN_ARCHIVE) $(BUILD)/lib/libtraceevent.so.1

install-plugins: plugins
	install -d $(DESTDIR)$(LIBDIR)/traceevent/plugins
	install -m 644 $(PLUGIN_FILES) $(DESTDIR)$(LIBDIR)/traceevent/plugins
