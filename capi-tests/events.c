/* Finding and listing events and their fields. */
#include "sample.h"

static void add_four(void)
{
	add_event("sched", "wake", 30, PAIR_FIELDS, "\"\"");
	add_event("irq", "wake", 7, PAIR_FIELDS, "\"\"");
	add_event("sched", "exit", 12, PAIR_FIELDS, "\"\"");
	add_event("block", "plug", 900, PAIR_FIELDS, "\"\"");
}

static const char *ids(struct tep_event **list)
{
	REQUIRE(list);
	for (; *list; list++)
		trace_seq_printf(&out, " %d", (*list)->id);
	return take_output();
}

/* Frees the list. */
static const char *names(struct tep_format_field **list)
{
	REQUIRE(list);
	for (int i = 0; list[i]; i++)
		trace_seq_printf(&out, " %s", list[i]->name);
	free(list);
	return take_output();
}

TEST(events_are_indexed_in_id_order)
{
	add_four();
	CHECK_INT(tep_get_events_count(tep), 4);
	CHECK_INT(tep_get_first_event(tep)->id, 7);
	CHECK_INT(tep_get_event(tep, 0)->id, 7);
	CHECK_INT(tep_get_event(tep, 1)->id, 12);
	CHECK_INT(tep_get_event(tep, 3)->id, 900);
	CHECK(!tep_get_event(tep, 4));
	if (is_ours())
		CHECK(!tep_get_event(tep, -1));
}

TEST(by_id)
{
	CHECK(!tep_find_event(tep, 12));
	add_four();
	CHECK_STR(tep_find_event(tep, 12)->name, "exit");
	CHECK_STR(tep_find_event(tep, 900)->name, "plug");
	CHECK(!tep_find_event(tep, 13));
	CHECK(!tep_find_event(tep, -1));
	CHECK(!tep_find_event(tep, INT32_MAX));
}

TEST(ids_may_be_zero_or_huge)
{
	struct tep_event *zero = add_event("test", "zero", 0, PAIR_FIELDS, "\"\"");
	struct tep_event *huge = add_event("test", "huge", INT32_MAX, PAIR_FIELDS, "\"\"");

	CHECK(tep_find_event(tep, 0) == zero);
	CHECK(tep_find_event(tep, INT32_MAX) == huge);
}

TEST(by_name)
{
	add_four();
	CHECK_INT(tep_find_event_by_name(tep, "sched", "wake")->id, 30);
	CHECK_INT(tep_find_event_by_name(tep, "irq", "wake")->id, 7);
	CHECK(!tep_find_event_by_name(tep, "block", "wake"));
	CHECK(!tep_find_event_by_name(tep, "sched", "Wake"));
	CHECK(!tep_find_event_by_name(tep, NULL, "wak"));
}

TEST(without_a_system_the_last_event_found_wins_then_the_lowest_id)
{
	add_four();
	CHECK_INT(tep_find_event_by_name(tep, NULL, "wake")->id, 7);
	tep_find_event_by_name(tep, "sched", "wake");
	CHECK_INT(tep_find_event_by_name(tep, NULL, "wake")->id, 30);
	tep_find_event_by_name(tep, "block", "plug");
	CHECK_INT(tep_find_event_by_name(tep, NULL, "wake")->id, 7);
}

TEST(by_record)
{
	struct tep_event *pair = add_pair(), *rich = add_rich("\"\"");

	CHECK(tep_find_event_by_record(tep, pair_record(0, 0)) == pair);
	CHECK(tep_find_event_by_record(tep, rich_record()) == rich);
	CHECK(!tep_find_event_by_record(tep, new_record(99, 8)));
	CHECK(tep_record_is_event(pair_record(0, 0), pair));
	CHECK(!tep_record_is_event(pair_record(0, 0), rich));
}

TEST(a_negative_record_size_finds_nothing)
{
	struct tep_record record = *pair_record(0, 0);

	add_pair();
	record.size = -1;
	CHECK(!tep_find_event_by_record(tep, &record));
}

TEST(the_list_is_the_handles_and_is_sorted_in_place)
{
	struct tep_event **list;

	add_four();
	list = tep_list_events(tep, TEP_EVENT_SORT_ID);
	CHECK_STR(ids(list), " 7 12 30 900");
	CHECK(tep_list_events(tep, TEP_EVENT_SORT_NAME) == list);
	CHECK_STR(ids(list), " 12 900 7 30");
	CHECK(tep_list_events(tep, TEP_EVENT_SORT_SYSTEM) == list);
	CHECK_STR(ids(list), " 900 7 12 30");
	CHECK_INT(tep_get_event(tep, 0)->id, 7);
}

TEST(a_copy_of_the_list_is_the_callers)
{
	struct tep_event **by_name, **by_id;

	add_four();
	by_name = tep_list_events_copy(tep, TEP_EVENT_SORT_NAME);
	by_id = tep_list_events_copy(tep, TEP_EVENT_SORT_ID);
	CHECK_STR(ids(by_name), " 12 900 7 30");
	CHECK_STR(ids(by_id), " 7 12 30 900");
	free(by_name);
	free(by_id);
}

TEST(an_empty_handle_lists_nothing)
{
	CHECK_STR(ids(tep_list_events(tep, TEP_EVENT_SORT_ID)), "");
}

TEST(an_unknown_order_leaves_ids_in_order)
{
	add_four();
	CHECK_STR(ids(tep_list_events(tep, 77)), " 7 12 30 900");
}

TEST_OURS(the_list_follows_later_parses)
{
	add_four();
	tep_list_events(tep, TEP_EVENT_SORT_ID);
	add_pair();
	CHECK_STR(ids(tep_list_events(tep, TEP_EVENT_SORT_ID)), " 7 10 12 30 900");
}

TEST(pointers_survive_later_parses)
{
	struct tep_event *pair = add_pair();
	struct tep_format_field *b = tep_find_field(pair, "b");

	CHECK_STR(info(pair_record(1, 2)), "a=1 b=2");
	for (int id = 400; id > 100; id--)
		add_event("more", "more", id, PAIR_FIELDS, "\"\"");
	CHECK(tep_find_event(tep, PAIR_ID) == pair);
	CHECK(tep_find_field(pair, "b") == b);
	CHECK_STR(b->name, "b");
	CHECK_STR(info(pair_record(3, 4)), "a=3 b=4");
}

TEST(fields_by_name)
{
	struct tep_event *pair = add_pair();

	CHECK_INT(tep_find_field(pair, "b")->offset, 12);
	CHECK_INT(tep_find_common_field(pair, "common_pid")->offset, 4);
	CHECK_INT(tep_find_any_field(pair, "b")->offset, 12);
	CHECK_INT(tep_find_any_field(pair, "common_pid")->offset, 4);
	CHECK(!tep_find_field(pair, "common_pid"));
	CHECK(!tep_find_common_field(pair, "b"));
	CHECK(!tep_find_any_field(pair, "c"));
	CHECK(!tep_find_any_field(pair, ""));
}

TEST(a_common_field_hides_one_of_the_same_name)
{
	struct tep_event *event = add_event("test", "x", 1, FIELD("int common_pid", 8, 4, 1), "\"\"");

	CHECK_INT(tep_find_any_field(event, "common_pid")->offset, 4);
	CHECK_INT(tep_find_field(event, "common_pid")->offset, 8);
}

TEST(field_lists_are_the_callers)
{
	struct tep_event *pair = add_pair();

	CHECK_STR(names(tep_event_fields(pair)), " a b");
	CHECK_STR(names(tep_event_common_fields(pair)),
		  " common_type common_flags common_preempt_count common_pid");
	CHECK_STR(names(tep_event_fields(add_event("test", "bare", 1, "", "\"\""))), "");
}

/* The kernel gives a removed probe's id to the next probe, and libtracefs then looks that up by name. */
TEST(a_reused_id_follows_the_lookup_by_name)
{
	struct tep_event *first = add_event("kprobes", "first", PAIR_ID, PAIR_FIELDS, "\"a=%d\", REC->a");
	struct tep_event *second = add_event("kprobes", "second", PAIR_ID, PAIR_FIELDS, "\"b=%d\", REC->b");

	CHECK(tep_find_event_by_name(tep, "kprobes", "second") == second);
	CHECK_STR(info(pair_record(1, 2)), "b=2");
	CHECK(tep_find_event_by_name(tep, "kprobes", "first") == first);
	CHECK_STR(info(pair_record(1, 2)), "a=1");
}

TEST_OURS(the_newest_different_format_has_its_id)
{
	static const int ids[] = { PAIR_ID, 1 << 20 };

	for (size_t i = 0; i < COUNT(ids); i++) {
		const char *name = i ? "large" : "small";
		struct tep_event *old = add_event("kprobes", name, ids[i], PAIR_FIELDS, "\"a=%d\", REC->a"), *new;

		CHECK(tep_find_event_by_name(tep, "kprobes", name) == old);
		new = add_event("kprobes", name, ids[i], PAIR_FIELDS, "\"b=%d\", REC->b");
		add_event("kprobes", name, ids[i], PAIR_FIELDS, "\"b=%d\", REC->b");
		CHECK(tep_find_event_by_name(tep, "kprobes", name) == new);
		CHECK(tep_find_event(tep, ids[i]) == new);
	}
}

TEST_OURS(a_filter_reads_a_reused_id_by_its_new_format)
{
	struct tep_event_filter *filter = tep_filter_alloc(tep);

	add_event("kprobes", "first", PAIR_ID, FIELD("int v", 8, 4, 1), "\"\"");
	add_event("kprobes", "second", PAIR_ID, FIELD("int v", 12, 4, 1), "\"\"");
	CHECK_INT(tep_filter_add_filter_str(filter, "kprobes: v == 2"), 0);
	CHECK_INT(tep_filter_match(filter, pair_record(1, 2)), FILTER_MATCH);
	tep_filter_free(filter);
}
