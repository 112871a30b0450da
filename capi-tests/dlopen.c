/* The library through dlopen and dlsym alone, as language bindings use it. */
#include <dlfcn.h>

#include "sample.h"

#define SONAME "libtraceevent.so.1"

static void *library;

static void *find(const char *name)
{
	void *function = dlsym(library, name);

	if (!function)
		give_up(__FILE__, __LINE__, name);
	require_library(function);
	return function;
}

#define CALL(function, ...) ((__typeof__(&function))find(#function))(__VA_ARGS__)

void test_setup(void)
{
	REQUIRE(!dlopen(SONAME, RTLD_NOW | RTLD_NOLOAD));
}

void test_teardown(void)
{
}

static void print_a_record(void)
{
	struct {
		unsigned short type, unused;
		int pid, a, b;
	} data = { .type = PAIR_ID, .a = 1, .b = 2 };
	struct tep_record record = { .data = &data, .size = sizeof(data) };
	struct tep_handle *handle = CALL(tep_alloc);
	struct trace_seq seq;

	CHECK_INT(CALL(tep_parse_event, handle, PAIR_FORMAT, strlen(PAIR_FORMAT), "test"), 0);
	CALL(trace_seq_init, &seq);
	CALL(tep_print_event, handle, &seq, &record, "%s: %s", TEP_PRINT_NAME, TEP_PRINT_INFO);
	CALL(trace_seq_terminate, &seq);
	CHECK_STR(seq.buffer, "pair: a=1 b=2");
	CALL(trace_seq_destroy, &seq);
	CALL(tep_free, handle);
}

static void load_three_times(int scope)
{
	for (int round = 0; round < 3; round++) {
		REQUIRE(library = dlopen(SONAME, RTLD_NOW | scope));
		print_a_record();
		CHECK_INT(dlclose(library), 0);
	}
}

static bool loads_standard_plugins(int scope)
{
	struct tep_plugin_list *plugins;
	struct tep_handle *handle;

	REQUIRE(library = dlopen(SONAME, RTLD_NOW | scope));
	handle = CALL(tep_alloc);
	plugins = CALL(tep_load_plugins, handle);
	CALL(tep_unload_plugins, plugins, handle);
	CALL(tep_free, handle);
	CHECK_INT(dlclose(library), 0);
	return plugins;
}

TEST(local_scope)
{
	load_three_times(RTLD_LOCAL);
	REQUIRE(library = dlopen(SONAME, RTLD_NOW | RTLD_LOCAL));
	CHECK(!dlsym(RTLD_DEFAULT, "tep_alloc"));
	dlclose(library);
}

TEST(global_scope)
{
	load_three_times(RTLD_GLOBAL);
	REQUIRE(library = dlopen(SONAME, RTLD_NOW | RTLD_GLOBAL));
	CHECK(dlsym(RTLD_DEFAULT, "tep_alloc") == find("tep_alloc"));
	dlclose(library);
}

TEST(plugins_in_global_scope)
{
	CHECK(loads_standard_plugins(RTLD_GLOBAL));
}

TEST_OURS(plugins_in_local_scope)
{
	CHECK(loads_standard_plugins(RTLD_LOCAL));
}
