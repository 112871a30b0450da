/* One handle for months: a million rounds of each call that a daemon repeats leave the heap flat. */
#include <kbuffer.h>

#include "heap.h"
#include "sample.h"

static struct tep_record *pair;
static struct tep_event_filter *filter;
static char text[64];

static void check_flat(void (*call)(int round))
{
	int rounds = is_slow() ? 50 : 1000000, warm_up = is_slow() ? 200 : 2000;
	long before;

	pair = pair_record(1, 2);
	add_sample_tables();
	add_pair();
	filter = tep_filter_alloc(tep);
	for (int round = 0; round < warm_up; round++)
		call(round);
	before = heap_bytes;
	REQUIRE(before > 0);
	for (int round = warm_up; round < warm_up + rounds; round++)
		call(round);
	/* The allocator may round the same request up by a little more or less. */
	CHECK_INT((heap_bytes - before) / 256, 0);
	tep_filter_free(filter);
}

#define FLAT(name)                                \
	static void name(int round);              \
	TEST_OURS(name)                           \
	{                                         \
		check_flat(name);                 \
	}                                         \
	static void name(int round __maybe_unused)

static void print_pair(void)
{
	trace_seq_reset(&out);
	tep_print_event(tep, &out, pair, "%s", TEP_PRINT_INFO);
	REQUIRE(!strcmp(out.buffer, "a=1 b=2"));
}

static const char *numbered(const char *format, int round)
{
	sprintf(text, format, round);
	return text;
}

FLAT(renaming_tasks)
{
	REQUIRE(!tep_override_comm(tep, numbered(round % 2 ? "%07d" : "%40d", round), 1 + round % 6));
}

FLAT(registering_the_same_tasks)
{
	REQUIRE(!tep_parse_saved_cmdlines(tep, "1 init\n1234 other\n"));
}

FLAT(searching_for_tasks)
{
	REQUIRE(tep_is_pid_registered(tep, 1) && tep_data_pid_from_comm(tep, "init", NULL));
}

FLAT(printing_with_ever_new_line_formats)
{
	trace_seq_reset(&out);
	tep_print_event(tep, &out, pair, numbered("%07d %%s", round), TEP_PRINT_NAME);
}

FLAT(changing_the_long_size)
{
	tep_set_long_size(tep, round % 2 ? 4 : 8);
	print_pair();
}

static unsigned long long function(struct trace_seq *s __maybe_unused, unsigned long long *args __maybe_unused)
{
	return 0;
}

FLAT(adding_and_removing_print_functions)
{
	REQUIRE(!tep_register_print_function(tep, function, TEP_FUNC_ARG_INT, (char *)numbered("f%d", round), TEP_FUNC_ARG_VOID));
	REQUIRE(!tep_unregister_print_function(tep, function, text));
	print_pair();
}

FLAT(loading_btf)
{
	static struct {
		uint16_t magic;
		uint8_t version, flags;
		uint32_t words[9];
		char names[8];
	} btf = { 0xeb9f, 1, 0, { 24, 0, 16, 16, 8, 1, 1 << 24, 4, 32 }, "\0int" };

	REQUIRE(!tep_load_btf(tep, &btf, sizeof(btf)));
	print_pair();
}

FLAT(replacing_strings_and_modules)
{
	char modules[] = "mymod 4096 0 - Live 0xffffffffc0000000\n";

	REQUIRE(!tep_register_print_string(tep, numbered("%07d", round), GREETING));
	REQUIRE(!tep_load_modules(tep, modules, strlen(modules)));
	REQUIRE(!tep_parse_last_boot_info(tep, "ffffffff81000000 [kernel]\n"));
}

FLAT(adding_and_removing_handlers)
{
	REQUIRE(!tep_register_event_handler(tep, -1, "test", numbered("e%d", round), NULL, NULL));
	REQUIRE(!tep_unregister_event_handler(tep, -1, "test", text, NULL, NULL));
}

FLAT(changing_a_filter)
{
	REQUIRE(!tep_filter_add_filter_str(filter, numbered("pair: a != %d", round + 2)));
	REQUIRE(tep_filter_match(filter, pair) == FILTER_MATCH);
	if (round % 8 == 0) {
		free(tep_filter_make_string(filter, PAIR_ID));
		REQUIRE(tep_filter_remove_event(filter, PAIR_ID));
	}
}

FLAT(refusing_formats)
{
	REQUIRE(tep_parse_event(tep, PAIR_FORMAT, 20, "test") < 0);
}

FLAT(listing_events_and_fields)
{
	free(tep_event_fields(tep_list_events(tep, round % 3)[0]));
	free(tep_list_events_copy(tep, round % 3));
	kbuffer_free(tep_kbuffer(tep));
}

FLAT(setting_options)
{
	static struct tep_plugin_option table[] = { { .name = "text", .value = "" }, { 0 } };

	REQUIRE(!tep_plugin_add_options("test", table) && !tep_plugin_add_option("text", numbered("%07d", round)));
	tep_plugin_remove_options(table);
	REQUIRE(!strcmp(table[0].value, text));
}

static long heap_for_events(bool list_each)
{
	long before;

	renew_handle();
	before = heap_bytes;
	for (int id = 1; id <= (is_slow() ? 300 : 3000); id++) {
		add_event("test", numbered("e%d", id), id, PAIR_FIELDS, "\"\"");
		if (list_each)
			CHECK_INT(tep_list_events(tep, TEP_EVENT_SORT_ID)[id - 1]->id, id);
	}
	return heap_bytes - before;
}

TEST_OURS(lists_take_memory_in_proportion_to_the_events)
{
	CHECK(heap_for_events(true) < heap_for_events(false) * 11 / 10);
}

TEST_OURS(a_handle_with_one_event_stays_small)
{
	static const char format[] = "name: one\nID: 300\nformat:\n\tfield:int n;\toffset:8;\tsize:4;\n\nprint fmt: \"\"\n";
	long before = heap_bytes;
	struct tep_handle *small = tep_alloc();

	CHECK_INT(tep_parse_event(small, format, strlen(format), "test"), 0);
	CHECK_INT(tep_register_comm(small, "task", 1), 0);
	CHECK_INT(tep_register_function(small, "function", 1, NULL), 0);
	CHECK(heap_bytes - before < 15 << 10);
	tep_free(small);
}
