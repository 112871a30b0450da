/* Finding, loading and unloading plugins. */
#include <dlfcn.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sample.h"

static char scratch[] = "/tmp/tep-plugins-XXXXXX";

void probe_note(const char *what, const char *path)
{
	trace_seq_printf(&out, " %s%s", what, strrchr(path, '/') + 1);
}

static int remove_entry(const char *path, const struct stat *status __maybe_unused,
			int type __maybe_unused, struct FTW *position __maybe_unused)
{
	return remove(path);
}

static void remove_scratch(void)
{
	nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* Moves to an empty folder, with no plugin in sight. */
static void start(void)
{
	REQUIRE(mkdtemp(scratch) && !chdir(scratch));
	atexit(remove_scratch);
	setenv("HOME", "home", 1);
	unsetenv("TRACEEVENT_PLUGIN_DIR");
	tep_set_flag(tep, TEP_DISABLE_SYS_PLUGINS);
}

static void write_file(const char *path, const void *bytes, size_t size)
{
	char *folders = strdup(path);
	FILE *file;

	for (char *slash = folders; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = 0;
		mkdir(folders, 0700);
	}
	free(folders);
	REQUIRE(file = fopen(path, "wb"));
	REQUIRE(fwrite(bytes, 1, size, file) == size && !fclose(file));
}

static void install(const char *path)
{
	char *probe, *bytes;
	size_t size;

	REQUIRE(asprintf(&probe, "%s/probe_plugin.so", required_env("TEP_TEST_PROGRAMS")) > 0);
	bytes = read_file(probe, &size);
	write_file(path, bytes, size);
	free(bytes);
	free(probe);
}

static void install_everywhere(void)
{
	start();
	install("first/first.so");
	install("env/env.so");
	install("home/.local/lib/traceevent/plugins/home.so");
	install("last/last.so");
	setenv("TRACEEVENT_PLUGIN_DIR", "env", 1);
	CHECK_INT(tep_add_plugin_path(tep, "last", TEP_PLUGIN_LAST), 0);
	CHECK_INT(tep_add_plugin_path(tep, "first", TEP_PLUGIN_FIRST), 0);
}

static const char *load_and_unload(void)
{
	tep_unload_plugins(tep_load_plugins(tep), tep);
	return take_output();
}

TEST(folders_load_in_order_and_unload_in_reverse)
{
	install_everywhere();
	CHECK_STR(load_and_unload(), " +first.so +env.so +home.so +last.so -last.so -home.so -env.so -first.so");
}

TEST(the_newest_added_folder_comes_first)
{
	start();
	install("a/a.so");
	install("b/b.so");
	tep_add_plugin_path(tep, "a", TEP_PLUGIN_FIRST);
	tep_add_plugin_path(tep, "b", TEP_PLUGIN_FIRST);
	tep_add_plugin_path(tep, "a", TEP_PLUGIN_FIRST);
	CHECK_STR(load_and_unload(), " +a.so +b.so +a.so -a.so -b.so -a.so");
}

TEST(without_a_home)
{
	install_everywhere();
	unsetenv("HOME");
	/* 1.9.0 then skips the last folders too. */
	CHECK_HAS(load_and_unload(), is_ours() ? " +first.so +env.so +last.so " : " +first.so +env.so -env.so ");
}

TEST(plugins_can_be_disabled)
{
	install_everywhere();
	tep_set_flag(tep, TEP_DISABLE_PLUGINS);
	CHECK(!tep_load_plugins(tep));
	CHECK_STR(take_output(), "");
	tep_unload_plugins(NULL, tep);
}

TEST(a_plugin_handles_events_while_it_is_loaded)
{
	struct tep_plugin_list *list;

	start();
	install("dir/probe.so");
	tep_add_plugin_path(tep, "dir", TEP_PLUGIN_FIRST);
	REQUIRE(list = tep_load_plugins(tep));
	CHECK_STR(take_output(), " +probe.so");
	add_pair();
	CHECK_STR(info(pair_record(1, 2)), "from the plugin");
	CHECK_WRITES(tep_unload_plugins(list, tep), " -probe.so");
	CHECK_STR(info(pair_record(1, 2)), "a=1 b=2");
	CHECK_INT(!dlopen("dir/probe.so", RTLD_NOW | RTLD_NOLOAD), dlclose_unmaps());
}

TEST_OURS(options_that_a_plugin_leaves_behind_go_when_it_is_unmapped)
{
	struct tep_plugin_list *first, *second;

	start();
	install("dir/probe.so");
	tep_add_plugin_path(tep, "dir", TEP_PLUGIN_FIRST);
	setenv("PROBE_LEAVES_OPTIONS", "1", 1);
	REQUIRE((first = tep_load_plugins(tep)) && (second = tep_load_plugins(tep)));
	tep_unload_plugins(second, tep);
	tep_plugin_print_options(&out);
	CHECK_HAS(take_output(), "option:\tleft");
	tep_unload_plugins(first, tep);
	tep_plugin_print_options(&out);
	CHECK_INT(!strstr(take_output(), "option:\tleft"), dlclose_unmaps());
	if (dlclose_unmaps())
		CHECK(!tep_plugin_list_options());
}

TEST(plugins_join_the_global_scope)
{
	struct tep_plugin_list *list;

	install_everywhere();
	CHECK(!dlsym(RTLD_DEFAULT, TEP_PLUGIN_LOADER_NAME));
	list = tep_load_plugins(tep);
	CHECK(dlsym(RTLD_DEFAULT, TEP_PLUGIN_LOADER_NAME));
	tep_unload_plugins(list, tep);
}

TEST(loaded_plugins_are_listed_newest_first)
{
	struct tep_plugin_list *list;

	install_everywhere();
	list = tep_load_plugins(tep);
	take_output();
	CHECK_WRITES(tep_print_plugins(&out, "<", ">", list),
		     "<last/last.so><home/.local/lib/traceevent/plugins//home.so><env/env.so><first/first.so>");
	CHECK_WRITES(tep_print_plugins(&out, "<", ">", NULL), "");
	tep_unload_plugins(list, tep);
}

TEST(other_files_are_passed_over)
{
	start();
	install("dir/good.so");
	install("dir/versioned.so.1");
	write_file("dir/broken.so", "text", 4);
	tep_add_plugin_path(tep, "dir", TEP_PLUGIN_FIRST);
	tep_add_plugin_path(tep, "missing", TEP_PLUGIN_FIRST);
	tep_add_plugin_path(tep, "dir/good.so", TEP_PLUGIN_FIRST);
	CAPTURE(CHECK_STR(load_and_unload(), " +good.so -good.so"));
	CHECK_STR(captured_err, "");
	tep_set_loglevel(TEP_LOG_WARNING);
	CAPTURE(load_and_unload());
	CHECK_HAS(captured_err, "dir/broken.so");
}

static void hook(struct tep_handle *handle, const char *folder, const char *name, void *expected)
{
	CHECK(handle == expected);
	trace_seq_printf(&out, " %s:%s", folder, name);
}

TEST(a_hook_walks_the_same_folders_for_its_own_suffix)
{
	install_everywhere();
	write_file("env/script.py", "", 0);
	write_file("last/other.py", "", 0);
	CHECK_WRITES(tep_load_plugins_hook(tep, ".py", hook, tep), " env:script.py last:other.py");
	CHECK_WRITES(tep_load_plugins_hook(NULL, ".py", hook, NULL), " env:script.py");
}

TEST(the_system_folder_has_the_standard_plugins)
{
	start();
	CHECK_WRITES(tep_load_plugins_hook(tep, "switch.so", hook, tep), "");
	tep_clear_flag(tep, TEP_DISABLE_SYS_PLUGINS);
	tep_load_plugins_hook(tep, "switch.so", hook, tep);
	CHECK_HAS(take_output(), "/traceevent/plugins:plugin_sched_switch.so");
}

TEST(bad_paths)
{
	CHECK_INT(tep_add_plugin_path(NULL, "dir", TEP_PLUGIN_FIRST), -1);
	CHECK_INT(tep_add_plugin_path(tep, NULL, TEP_PLUGIN_FIRST), -1);
}
