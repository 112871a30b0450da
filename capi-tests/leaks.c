/* A daemon's life: handles come and go, and the heap does not grow. */
#include <kbuffer.h>

#include "heap.h"
#include "sample.h"

#define SWITCH_FORMAT                                                                          \
	FORMAT("sched_switch", 30,                                                             \
	       FIELD("char prev_comm[8]", 8, 8, 0) FIELD("pid_t prev_pid", 16, 4, 1)           \
	       FIELD("int prev_prio", 20, 4, 1) FIELD("long prev_state", 24, 8, 1)             \
	       FIELD("char next_comm[8]", 32, 8, 0) FIELD("pid_t next_pid", 40, 4, 1)          \
	       FIELD("int next_prio", 44, 4, 1),                                               \
	       "\"%s\", REC->prev_state ? __print_flags(REC->prev_state, \"|\", {1, \"S\"}) : \"R\"")

static struct tep_record *switch_record, *rich;

static void cycle(void)
{
	struct tep_plugin_list *plugins;
	struct tep_event_filter *filter;

	renew_handle();
	REQUIRE(plugins = tep_load_plugins(tep));
	add_sample_tables();
	add_format("sched", SWITCH_FORMAT);
	add_rich("\"%pS %s %s\", REC->ip, __get_str(name), jbd2_dev_to_name(REC->flags)");
	add_event("test", "failed", 1, PAIR_FIELDS, "\"%d\", REC->a + ) (");
	CHECK(tep_parse_event(tep, PAIR_FORMAT, 60, "test") < 0);
	CHECK_STR(info(switch_record), "sh:7 [0] S ==> cat:8 [0]");
	CHECK_STR(info(rich), "alpha+0x10 sda1 0:5");
	tep_list_events(tep, TEP_EVENT_SORT_NAME);

	filter = tep_filter_alloc(tep);
	CHECK_INT(tep_filter_add_filter_str(filter, "test/rich: name =~ \"sd\" && i != 0"), 0);
	CHECK(tep_filter_add_filter_str(filter, "test/rich: name =~ \"sd\" && (") < 0);
	CHECK_INT(tep_filter_match(filter, rich), FILTER_MATCH);
	tep_filter_free(filter);
	kbuffer_free(tep_kbuffer(tep));
	tep_unload_plugins(plugins, tep);
}

static void check_cycles(int cycles)
{
	/* Volatile, or the compiler takes it that malloc changes no variable. */
	void *(*volatile allocate)(size_t) = malloc;
	void *ballast;
	long before;

	rich = rich_record();
	switch_record = new_record(30, 48);
	put_bytes(switch_record, 8, "sh\0\0\0\0\0\0\7", 9);
	put_number(switch_record, 24, 8, 1);
	put_bytes(switch_record, 32, "cat\0\0\0\0\0\10", 9);
	for (int i = 0; i < (is_slow() ? 3 : 100); i++)
		cycle();
	/* Too many cycles for an emulator, and valgrind finds leaks itself. */
	if (is_slow())
		return;

	before = heap_bytes;
	for (int i = 0; i < cycles; i++)
		cycle();
	/* Block sizes vary a little; the smallest block, lost once a cycle, is 16 bytes. */
	CHECK_INT((heap_bytes - before) / (8L * cycles), 0);
	before = heap_bytes;
	ballast = allocate(16L * cycles);
	CHECK(heap_bytes - before >= 8L * cycles);
	free(ballast);
}

/* A second handle keeps the plugins mapped, which is most of a cycle's cost. */
TEST_OURS(ten_thousand_cycles)
{
	struct tep_handle *keeper = tep_alloc();
	struct tep_plugin_list *plugins = tep_load_plugins(keeper);

	check_cycles(10000);
	tep_unload_plugins(plugins, keeper);
	tep_free(keeper);
}

TEST_OURS(cycles_that_unmap_the_plugins)
{
	check_cycles(1000);
}
