/* A plugin that tells the test program, under its own file name, when it comes and goes. */
#include <dlfcn.h>
#include <event-parse.h>
#include <stdlib.h>

/* Defined by the test program. */
void probe_note(const char *what, const char *path);

static void note(const char *what)
{
	Dl_info self;

	if (dladdr((const void *)note, &self))
		probe_note(what, self.dli_fname);
}

static int handle_pair(struct trace_seq *s, struct tep_record *record __maybe_unused,
		       struct tep_event *event __maybe_unused, void *context __maybe_unused)
{
	trace_seq_puts(s, "from the plugin");
	return 0;
}

static struct tep_plugin_option never_removed[] = { { .name = "left", .plugin_alias = "probe" }, { .name = NULL } };

int TEP_PLUGIN_LOADER(struct tep_handle *tep)
{
	if (getenv("PROBE_LEAVES_OPTIONS"))
		tep_plugin_add_options("probe", never_removed);
	note("+");
	tep_register_event_handler(tep, -1, "test", "pair", handle_pair, NULL);
	/* The result is ignored. */
	return -1;
}

int TEP_PLUGIN_UNLOADER(struct tep_handle *tep)
{
	note("-");
	tep_unregister_event_handler(tep, -1, "test", "pair", handle_pair, NULL);
	return 0;
}
