# The C library. Cargo makes a static archive; it is prelinked into one object in which only the
# symbols of exports.txt stay global, and both libraries are made from that object.

EXPORTS := src/capi/exports.txt
CAPI_ARCHIVE := $(CARGO_OUT)/$(PROFILE)/libtep_capi.a
STATIC_LIBS := -lpthread -ldl
SONAME := libtraceevent.so.1

.PHONY: lib
lib: $(BUILD)/lib/$(SONAME) $(BUILD)/lib/libtraceevent.so $(BUILD)/lib/libtraceevent.a

$(CAPI_ARCHIVE): FORCE
	TEP_PLUGIN_DIR='$(PLUGINDIR)' $(CARGO_BUILD) build $(CARGO_FLAGS) --profile $(PROFILE) -p tep-capi

$(BUILD)/obj/traceevent.o: $(CAPI_ARCHIVE) $(EXPORTS)
	@mkdir -p $(@D)
	@cut -d' ' -f1 $(EXPORTS) >$(@D)/globals
	@sed 's/^/-Wl,-u,/' $(@D)/globals >$(@D)/roots
	$(CC) $(CFLAGS) -fno-lto -r -nostdlib -Wl,--force-group-allocation,--gc-sections @$(@D)/roots -o $@ $<
	$(OBJCOPY) --keep-global-symbols=$(@D)/globals -R .llvmbc -R .llvmcmd $@

$(BUILD)/lib/libtraceevent.a: $(BUILD)/obj/traceevent.o
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcsD $@ $<

# Calls inside the library bind to it, but for the weak functions, which programs may override.
$(BUILD)/lib/$(SONAME): $(BUILD)/obj/traceevent.o
	@mkdir -p $(@D)
	@awk 'BEGIN { print "{ global:" } { print $$1 ";" } END { print "local: *; };" }' $(EXPORTS) >$(<D)/version.map
	@awk 'BEGIN { print "{" } $$2 == "weak" { print $$1 ";" } END { print "};" }' $(EXPORTS) >$(<D)/weak.list
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script=$(<D)/version.map \
		-Wl,--dynamic-list=$(<D)/weak.list,--gc-sections,--as-needed,-z,relro,-z,now \
		-o $@ $< $(STATIC_LIBS)

$(BUILD)/lib/libtraceevent.so: $(BUILD)/lib/$(SONAME)
	ln -sf $(SONAME) $@

.PHONY: install-lib uninstall-lib
install-lib: lib
	install -d $(DESTDIR)$(LIBDIR)/pkgconfig $(DESTDIR)$(INCLUDEDIR)/traceevent
	install -m 755 $(BUILD)/lib/$(SONAME) $(DESTDIR)$(LIBDIR)/libtraceevent.so.$(ABI_VERSION)
	ln -sf libtraceevent.so.$(ABI_VERSION) $(DESTDIR)$(LIBDIR)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libtraceevent.so
	install -m 644 $(BUILD)/lib/libtraceevent.a $(DESTDIR)$(LIBDIR)
	install -m 644 include/traceevent/*.h $(DESTDIR)$(INCLUDEDIR)/traceevent
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@VERSION@|$(ABI_VERSION)|; s|@STATIC_LIBS@|$(STATIC_LIBS)|' \
		pkgconfig/libtraceevent.pc.in >$(DESTDIR)$(LIBDIR)/pkgconfig/libtraceevent.pc
	chmod 644 $(DESTDIR)$(LIBDIR)/pkgconfig/libtraceevent.pc

uninstall-lib:
	rm -f $(addprefix $(DESTDIR)$(LIBDIR)/,libtraceevent.so.$(ABI_VERSION) $(SONAME) libtraceevent.so \
		libtraceevent.a pkgconfig/libtraceevent.pc)
	rm -f $(patsubst include/%,$(DESTDIR)$(INCLUDEDIR)/%,$(wildcard include/traceevent/*.h))
	rmdir $(DESTDIR)$(INCLUDEDIR)/traceevent 2>/dev/null || true
