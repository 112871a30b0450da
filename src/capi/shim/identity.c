/* What the build knows. It is in C, so that a change of folder needs no Rust compiler. */
#include <stdint.h>

#ifndef VERSION
#define VERSION "(not built by make)"
#endif
#ifndef PLUGINDIR
#define PLUGINDIR "/usr/local/lib/traceevent/plugins"
#endif

/* Where plugins are looked for when none lie beside the library. */
__attribute__((visibility("hidden"))) const char tep_rs_plugin_folder[] = PLUGINDIR;

#define OWNER "tep"
#define IDENTITY "libtraceevent-rs " VERSION

/*
 * Tells this library from the original in a bug report. Nothing refers to it, so it is an ELF note,
 * which linkers and strip keep.
 */
__attribute__((section(".note.libtraceevent-rs"), aligned(4), used)) static const struct {
	uint32_t owner_size, text_size, type;
	char owner[sizeof(OWNER)];
	char text[sizeof(IDENTITY)];
} identity = { sizeof(OWNER), sizeof(IDENTITY), 1 /* NT_VERSION */, OWNER, IDENTITY };
