/* Records that end early or point outside themselves. Each lies against a guard page. */
#include "sample.h"

static const char every_reader[] =
	"\"%d %s %s %s %pM %pI4 %pI6c %pU %s %s %s %s %s %u %pS %s\", REC->i, REC->comm, __get_str(name), "
	"__get_rel_str(rel), REC->mac, REC->ip4, REC->ip6, REC->ip6, __print_hex(REC->mac, 6), "
	"__print_array(REC->words, 3, 4), __print_dynamic_array(list, 4), __get_bitmask(mask), "
	"__get_cpumask(mask), REC->words[2], REC->ip, REC->str";

static int match(const char *rule, struct tep_record *record)
{
	struct tep_event_filter *filter = tep_filter_alloc(tep);
	int result;

	CHECK_INT(tep_filter_add_filter_str(filter, rule), 0);
	result = tep_filter_match(filter, record);
	tep_filter_free(filter);
	return result;
}

TEST_OURS(getters_fail_exactly_when_the_field_is_cut)
{
	struct tep_event *event = add_rich("\"\"");
	struct tep_record *whole = rich_record();
	unsigned long long value;
	int length;

	for (int size = 8; size <= whole->size; size++) {
		struct tep_record cut = cut_record(whole, size);

		CHECK_INT(tep_get_common_field_val(NULL, event, "common_pid", &cut, &value, 0), 0);
		CHECK_INT(tep_get_field_val(NULL, event, "i", &cut, &value, 0), size < 12 ? -1 : 0);
		CHECK_INT(tep_get_any_field_val(NULL, event, "big", &cut, &value, 0), size < 112 ? -1 : 0);
		CHECK_INT(!tep_get_field_raw(NULL, event, "comm", &cut, &length, 0), size < 48);
		CHECK_INT(!tep_get_field_raw(NULL, event, "name", &cut, &length, 0), size < 141);
		CHECK_INT(!tep_get_field_raw(NULL, event, "rel", &cut, &length, 0), size < 165);
		CHECK_INT(tep_print_num_field(&out, "%llu", event, "u", &cut, 0) < 0, size < 16);
		CHECK_INT(tep_print_func_field(&out, "%s", event, "ip", &cut, 0) < 0, size < 24);
		CHECK_INT(tep_data_type(tep, &cut), RICH_ID);
		CHECK_INT(tep_data_flags(tep, &cut), 0);
		CHECK_INT(tep_data_preempt_count(tep, &cut), 0);
		CHECK_INT(tep_data_pid(tep, &cut), SAMPLE_PID);
		CHECK(tep_record_is_event(&cut, event));
		CHECK(tep_find_event_by_record(tep, &cut) == event);
	}
}

/* PowerTOP sets only `data`. Nothing past the field that is asked for may be read. */
TEST(getters_take_a_size_under_eight_as_not_set)
{
	static const int sizes[] = { 0, 1, 7, -1, (int)0xfefefefe };
	struct tep_event *event = add_rich("\"\"");
	struct tep_record *whole = rich_record();
	unsigned long long value = 0;
	int length = 0;

	add_sample_tables();
	for (size_t i = 0; i < COUNT(sizes); i++) {
		struct tep_record unset = cut_record(whole, 24);

		unset.size = sizes[i];
		CHECK_INT(tep_data_type(tep, &unset), RICH_ID);
		CHECK_INT(tep_data_pid(tep, &unset), SAMPLE_PID);
		CHECK_INT(tep_data_flags(tep, &unset), 0);
		CHECK_INT(tep_data_preempt_count(tep, &unset), 0);
		CHECK(tep_record_is_event(&unset, event));
		CHECK_INT(tep_find_event_by_record(tep, &unset) == event, sizes[i] >= 0);
		CHECK_INT(tep_get_field_val(NULL, event, "u", &unset, &value, 0), 0);
		CHECK_INT(value, 0xdeadbeef);
		CHECK_INT(tep_get_common_field_val(NULL, event, "common_pid", &unset, &value, 0), 0);
		CHECK_INT(value, SAMPLE_PID);
		CHECK_WRITES(tep_print_num_field(&out, "%llx", event, "u", &unset, 0), "deadbeef");
		CHECK_WRITES(tep_print_func_field(&out, "%s", event, "ip", &unset, 0),
			     is_ours() ? "alpha/0x10" : "alpha/0xfffffffffffffff0");

		unset = cut_record(whole, 141);
		unset.size = sizes[i];
		CHECK_STR(tep_get_field_raw(NULL, event, "name", &unset, &length, 0), "sda1");
		CHECK_INT(length, 5);
	}
}

TEST_OURS(a_record_without_a_size_ends_with_its_page)
{
	struct tep_event *event = add_event("test", "pair", PAIR_ID, FIELD("int a", 4092, 4, 1) FIELD("int b", 4096, 4, 1), "\"\"");
	struct tep_record *whole = new_record(PAIR_ID, 8192), unset = cut_record(whole, 4096);
	unsigned long long value;

	unset.size = 0;
	CHECK_INT(tep_get_field_val(NULL, event, "a", &unset, &value, 0), 0);
	CHECK_INT(tep_get_field_val(NULL, event, "b", &unset, &value, 0), -1);
	tep_set_page_size(tep, 8192);
	unset.data = whole->data;
	CHECK_INT(tep_get_field_val(NULL, event, "b", &unset, &value, 0), 0);
}

static int read_b(struct trace_seq *s, struct tep_record *record, struct tep_event *event, void *unused __maybe_unused)
{
	return tep_print_num_field(s, "%llu", event, "b", record, 1) < 0;
}

/* Its getters would take the size as not set. */
TEST_OURS(a_record_under_eight_bytes_reaches_no_handler)
{
	struct tep_record cut = cut_record(pair_record(1, 2), 7);

	add_pair()->handler = read_b;
	CHECK_STR(info(pair_record(1, 2)), "2");
	CHECK_STR(info(&cut), "a=<outside record> b=<outside record>");
}

TEST_OURS(a_filter_never_matches_on_a_cut_field)
{
	struct tep_record *whole = rich_record();

	add_sample_tables();
	add_rich("\"\"");
	for (int size = 0; size <= whole->size; size++) {
		struct tep_record cut = cut_record(whole, size);

		CHECK_INT(match("rich: port == 8080", &cut) == FILTER_MATCH, size >= 64);
		CHECK_INT(match("rich: zero == 0", &cut) == FILTER_MATCH, size >= 136);
		CHECK_INT(match("rich: ip == \"alpha\"", &cut) == FILTER_MATCH, size >= 24);
		CHECK_INT(match("rich: comm == \"bash\"", &cut) == FILTER_MATCH, size >= 48);
		CHECK_INT(match("rich: name =~ \"sd\"", &cut) == FILTER_MATCH, size >= 141);
		CHECK_INT(match("rich: rel =~ \"ne\"", &cut) == FILTER_MATCH, size >= 165);
		CHECK_INT(match("rich: COMM == \"worker\"", &cut) == FILTER_MATCH, size >= 8);
	}
}

TEST_OURS(the_text_of_a_cut_record_says_so)
{
	struct tep_record *whole = rich_record();
	struct tep_event *event;
	char *text, *raw;

	add_sample_tables();
	event = add_rich(every_reader);
	text = strdup(info(whole));
	tep_record_print_fields(&out, whole, event);
	raw = strdup(take_output());
	CHECK_HAS(text, "-5 bash sda1 near 00:1b:21:aa:bb:0c");
	for (int size = 2; size < 165; size++) {
		struct tep_record cut = cut_record(whole, size);

		CHECK_HAS(info(&cut), "<outside record>");
		tep_print_fields(&out, cut.data, size, event);
		CHECK_HAS(take_output(), "<outside record>");
	}
	CHECK_STR(info(whole), text);
	CHECK_WRITES(tep_record_print_fields(&out, whole, event), raw);
	free(text);
	free(raw);
}

/* kernel_stack declares eight callers, and stores as many as there are. */
TEST_OURS(raw_output_keeps_what_there_is_of_a_cut_array)
{
	struct tep_format_field *words = tep_find_field(add_rich("\"\""), "words");
	struct tep_record cut = cut_record(rich_record(), 93);

	CHECK_WRITES(tep_print_field_content(&out, cut.data, cut.size, words),
		     "ARRAY[01, 00, 00, 00, 16, <outside record>]");
}

TEST_OURS(locations_that_point_outside)
{
	static const uint32_t locations[] = { 5 << 16 | 0xffff, 0xffffU << 16 | 136, 0xffffffff, 8 << 16 | 164 };
	struct tep_event *event = add_rich(every_reader);

	for (size_t i = 0; i < COUNT(locations); i++) {
		struct tep_record *record = rich_record(), cut;

		put_number(record, 48, 4, locations[i]);
		put_number(record, 100, 4, locations[i]);
		put_number(record, 120, 4, locations[i]);
		put_number(record, 124, 4, locations[i]);
		cut = cut_record(record, record->size);
		CHECK(!tep_get_field_raw(NULL, event, "name", &cut, NULL, 0));
		CHECK(!tep_get_field_raw(NULL, event, "rel", &cut, NULL, 0));
		CHECK(match("rich: name =~ \".*\"", &cut) != FILTER_MATCH);
		CHECK_HAS(info(&cut), "<outside record>");
	}
}

TEST_OURS(lengths_and_indexes_that_reach_outside)
{
	static const char *const formats[] = {
		"\"%s\", __print_hex(REC->mac, REC->port)", "\"%s\", __print_hex(REC->mac, REC->i)",
		"\"%s\", __print_array(REC->words, REC->u, 4)", "\"%s\", __print_array(REC->words, 3, REC->port)",
		"\"%u\", REC->words[REC->port]", "\"%u\", REC->words[REC->i * 100]", "\"%s\", REC->comm + REC->port",
		"\"%*pb\", REC->port, __get_dynamic_array(mask)", "\"%pI6\", __get_rel_dynamic_array(rel)",
		"\"%pISpc\", __get_rel_dynamic_array(rel)", "\"%s\", __get_stacktrace(mask)",
	};
	struct tep_record cut = cut_record(rich_record(), 168);

	for (size_t i = 0; i < COUNT(formats); i++) {
		renew_handle();
		add_rich(formats[i]);
		/* No more text than the record's own bytes could give. */
		check_true(__FILE__, __LINE__, formats[i], strlen(info(&cut)) < 1000);
	}
}

TEST_OURS(fields_that_a_format_places_far_away)
{
	struct tep_event *event = add_event("test", "pair", PAIR_ID,
					    FIELD("int a", 2147483647, 4, 1) FIELD("char b[9]", 8, 2147483647, 0),
					    "\"%d %s\", REC->a, REC->b");
	struct tep_record cut = cut_record(pair_record(1, 2), 16);
	unsigned long long value;

	CHECK_INT(tep_get_field_val(NULL, event, "a", &cut, &value, 0), -1);
	CHECK(!tep_get_field_raw(NULL, event, "b", &cut, NULL, 0));
	CHECK_HAS(info(&cut), "<outside record>");
}
