# The C library. Cargo makes a static archive; it is prelinked with the C shim into one object in
# which only the symbols of exports.txt stay global, and both libraries are made from that object.

EXPORTS := src/capi/exports.txt
CAPI_ARCHIVE := $(BUILD)/obj/libtep_capi.a
# The variadic and weak functions, which stable Rust cannot define, and the build's own facts.
SHIM_SOURCES := $(sort $(wildcard src/capi/shim/*.c))
SHIM_OBJECTS := $(SHIM_SOURCES:src/capi/%.c=$(BUILD)/obj/%.o)
STATIC_LIBS := -lpthread -ldl
SONAME := libtraceevent.so.1

.PHONY: lib install-lib uninstall-lib
all: lib
install: install-lib
uninstall: uninstall-lib

lib: $(BUILD)/lib/$(SONAME) $(BUILD)/lib/libtraceevent.so $(BUILD)/lib/libtraceevent.a

$(CAPI_ARCHIVE): $(BUILD)/obj/capi.checked ;
$(BUILD)/obj/capi.checked: $(RUST_INPUTS)
	@$(call prepare,src/capi)
	$(CARGO_BUILD) build $(call manifest,src/capi) -p tep-capi --target $(TRIPLE) --profile $(PROFILE) $(CARGO_FLAGS)
	@$(call update,$(CARGO_OUT)/$(PROFILE)/libtep_capi.a,$(CAPI_ARCHIVE)) && touch $@

$(BUILD)/obj/shim/identity.o: Cargo.toml $(call settings,PLUGINDIR COMPILED_PLUGINDIR)
$(BUILD)/obj/shim/identity.o: SHIM_DEFINES = -DVERSION='"$(VERSION)"' -DPLUGINDIR='"$(COMPILED_PLUGINDIR)"'

# A cancelled thread unwinds through these frames.
$(SHIM_OBJECTS): $(BUILD)/obj/%.o: src/capi/%.c $(wildcard src/capi/shim/*.h) $(C_INPUTS)
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Wextra $(C_FLAGS) -fPIC -fexceptions -fvisibility=default $(SHIM_DEFINES) -c -o $@ $<

# Only GNU ld can do this step, whichever linker does the others.
$(BUILD)/obj/traceevent.o: $(SHIM_OBJECTS) $(CAPI_ARCHIVE) $(EXPORTS)
	@cut -d' ' -f1 $(EXPORTS) >$(@D)/globals
	@sed 's/^/-Wl,-u,/' $(@D)/globals >$(@D)/roots
	$(CC) $(C_FLAGS) -fuse-ld=bfd -r -nostdlib -Wl,--force-group-allocation,--gc-sections,--build-id=none \
		@$(@D)/roots -o $@ $(SHIM_OBJECTS) $(CAPI_ARCHIVE)
	$(OBJCOPY) --keep-global-symbols=$(@D)/globals -R .llvmbc -R .llvmcmd $@

# Calls inside the library bind to it, but for the weak functions, which programs may override.
$(BUILD)/lib/$(SONAME): $(BUILD)/obj/traceevent.o
	@mkdir -p $(@D)
	@awk 'BEGIN { print "{ global:" } { print $$1 ";" } END { print "local: *; };" }' $(EXPORTS) >$(<D)/version.map
	@awk 'BEGIN { print "{" } $$2 == "weak" { print $$1 ";" } END { print "};" }' $(EXPORTS) >$(<D)/weak.list
	$(CC) -Wl,-z,defs $(CFLAGS) $(LINK_FLAGS) -shared -Wl,-soname,$(SONAME),--version-script=$(<D)/version.map \
		-Wl,--dynamic-list=$(<D)/weak.list,--gc-sections,--as-needed,-z,relro,-z,now \
		-o $@ $< $(STATIC_LIBS)
	@READELF='$(READELF)' capi-tests/check-exports $@ $(EXPORTS)

# The shared library's link and check are what show that the object is whole.
$(BUILD)/lib/libtraceevent.a: $(BUILD)/obj/traceevent.o | $(BUILD)/lib/$(SONAME)
	rm -f $@ && $(AR) rcsD $@ $<

$(BUILD)/lib/libtraceevent.so: $(BUILD)/lib/$(SONAME)
	ln -sf $(SONAME) $@

install-lib: lib
	install -d $(DESTDIR)$(LIBDIR)/pkgconfig $(DESTDIR)$(INCLUDEDIR)/traceevent
	install -m 755 $(BUILD)/lib/$(SONAME) $(DESTDIR)$(LIBDIR)/libtraceevent.so.$(ABI_VERSION)
	ln -sf libtraceevent.so.$(ABI_VERSION) $(DESTDIR)$(LIBDIR)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libtraceevent.so
	install -m 644 $(BUILD)/lib/libtraceevent.a $(DESTDIR)$(LIBDIR)
	install -m 644 include/traceevent/*.h $(DESTDIR)$(INCLUDEDIR)/traceevent
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@ABI_VERSION@|$(ABI_VERSION)|; s|@VERSION@|$(VERSION)|; s|@STATIC_LIBS@|$(STATIC_LIBS)|' \
		pkgconfig/libtraceevent.pc.in >$(DESTDIR)$(LIBDIR)/pkgconfig/libtraceevent.pc
	chmod 644 $(DESTDIR)$(LIBDIR)/pkgconfig/libtraceevent.pc

uninstall-lib:
	rm -f $(addprefix $(DESTDIR)$(LIBDIR)/,libtraceevent.so.$(ABI_VERSION) $(SONAME) libtraceevent.so \
		libtraceevent.a pkgconfig/libtraceevent.pc)
	rm -f $(patsubst include/%,$(DESTDIR)$(INCLUDEDIR)/%,$(wildcard include/traceevent/*.h))
	rmdir $(DESTDIR)$(INCLUDEDIR)/traceevent 2>/dev/null || true
