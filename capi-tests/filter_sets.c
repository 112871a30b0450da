/* Filter objects: selecting events, replacing, copying, comparing, and errors. */
#include "sample.h"

static struct tep_event_filter *filter_of(const char *rule)
{
	struct tep_event_filter *filter = tep_filter_alloc(tep);

	REQUIRE(filter);
	if (rule)
		CHECK_INT(tep_filter_add_filter_str(filter, rule), 0);
	return filter;
}

static void add_three(void)
{
	add_pair();
	add_event("test", "pair_two", 11, PAIR_FIELDS, "\"\"");
	add_event("other", "test", 12, PAIR_FIELDS, "\"\"");
}

static const char *selected(const char *rule)
{
	struct tep_event_filter *filter = filter_of(NULL);
	int result = tep_filter_add_filter_str(filter, rule);
	char error[64];

	if (result && !tep_strerror(tep, result, error, sizeof(error)))
		trace_seq_puts(&out, error);
	for (int id = 10; id <= 12; id++)
		if (tep_event_filtered(filter, id))
			trace_seq_printf(&out, " %d", id);
	tep_filter_free(filter);
	return take_output();
}

static const char *text(struct tep_event_filter *filter, int id)
{
	char *made = tep_filter_make_string(filter, id);

	if (!made)
		return NULL;
	trace_seq_puts(&out, made);
	free(made);
	return take_output();
}

TEST(selectors_are_anchored_patterns)
{
	add_three();
	CHECK_STR(selected("pair"), " 10");
	CHECK_STR(selected("PAIR.*"), " 10 11");
	CHECK_STR(selected("test"), " 10 11 12");
	CHECK_STR(selected("other/test"), " 12");
	CHECK_STR(selected("test/.*two"), " 11");
	CHECK_STR(selected("other,pair:a == 1"), " 10 12");
	CHECK_STR(selected(" test / pair , other : a == 1"), " 10 12");
	CHECK_STR(selected(".*"), " 10 11 12");
	CHECK_STR(selected("pai"), "no event found");
	CHECK_STR(selected("other/pair"), "no event found");
	CHECK_STR(selected("pair,missing"), "no event found");
	CHECK_STR(selected("["), "invalid event name");
}

TEST(the_four_results_of_a_match)
{
	struct tep_event_filter *filter = filter_of(NULL);

	add_three();
	CHECK(filter->tep == tep);
	CHECK_INT(filter->filters, 0);
	CHECK_INT(tep_filter_match(filter, pair_record(1, 2)), FILTER_NONE);
	CHECK_INT(tep_filter_add_filter_str(filter, "pair: a == 1"), 0);
	CHECK_INT(filter->filters, 1);
	CHECK_INT(tep_filter_match(filter, pair_record(1, 2)), FILTER_MATCH);
	CHECK_INT(tep_filter_match(filter, pair_record(2, 2)), FILTER_MISS);
	CHECK_INT(tep_filter_match(filter, new_record(11, 16)), FILTER_NOEXIST);
	CHECK_INT(tep_filter_match(filter, new_record(99, 16)), FILTER_NOEXIST);
	tep_filter_free(filter);
}

TEST(no_expression_is_true)
{
	struct tep_event_filter *filter;

	add_three();
	filter = filter_of("pair");
	CHECK_STR(text(filter, PAIR_ID), "TRUE");
	CHECK_STR(text(filter, 11), NULL);
	CHECK_INT(tep_filter_match(filter, pair_record(0, 0)), FILTER_MATCH);
	tep_filter_free(filter);
}

TEST(a_real_field_hides_a_pseudo_field)
{
	struct tep_event_filter *filter;

	add_event("test", "pair", PAIR_ID, FIELD("int CPU", 8, 4, 1), "\"\"");
	filter = filter_of("pair: CPU == 7");
	CHECK_INT(tep_filter_match(filter, pair_record(7, 0)), FILTER_MATCH);
	tep_filter_free(filter);
}

TEST(adding_replaces_and_removing_forgets)
{
	struct tep_event_filter *filter;

	add_three();
	filter = filter_of("test: a == 1");
	CHECK_INT(tep_filter_add_filter_str(filter, "pair_two: b == 2"), 0);
	CHECK_INT(filter->filters, 3);
	CHECK_STR(text(filter, 10), "a == 1");
	CHECK_STR(text(filter, 11), "b == 2");
	CHECK_INT(tep_filter_remove_event(filter, 11), 1);
	CHECK_INT(tep_filter_remove_event(filter, 11), 0);
	CHECK_INT(filter->filters, 2);
	CHECK_INT(tep_event_filtered(filter, 11), 0);
	CHECK_INT(tep_event_filtered(filter, 12), 1);
	tep_filter_reset(filter);
	CHECK_INT(filter->filters, 0);
	CHECK_INT(tep_filter_match(filter, pair_record(1, 0)), FILTER_NONE);
	tep_filter_free(filter);
}

TEST(the_public_array_lists_events_by_id)
{
	struct tep_event_filter *filter;

	add_three();
	filter = filter_of("other,pair: a == 1");
	REQUIRE(filter->filters == 2 && filter->event_filters);
	CHECK_INT(filter->event_filters[0].event_id, 10);
	CHECK(filter->event_filters[1].event == tep_find_event(tep, 12));
	tep_filter_free(filter);
}

TEST(copies_compare_equal)
{
	struct tep_event_filter *source, *copy;

	add_three();
	source = filter_of("pair: a == 1 && b > 2");
	CHECK_INT(tep_filter_add_filter_str(source, "pair_two"), 0);
	copy = filter_of("other");
	CHECK_INT(tep_filter_compare(source, copy), 0);
	CHECK_INT(tep_filter_copy(copy, source), 0);
	CHECK_INT(tep_filter_compare(source, copy), 1);
	CHECK_INT(tep_event_filtered(copy, 12), 0);
	tep_filter_add_filter_str(source, "pair: a == 1 && b > 3");
	CHECK_INT(tep_filter_compare(source, copy), 0);
	tep_filter_free(source);
	CHECK_INT(tep_filter_match(copy, pair_record(1, 3)), FILTER_MATCH);
	tep_filter_free(copy);
}

TEST(a_copy_finds_events_by_name_in_its_own_handle)
{
	struct tep_event_filter *source, *copy;

	add_three();
	source = filter_of("test/.*: b == 2");
	renew_handle();
	add_event("test", "pair", 50, FIELD("int b", 8, 4, 1), "\"\"");
	copy = filter_of(NULL);
	CHECK_INT(tep_filter_copy(copy, source), -1);
	CHECK_STR(text(copy, 50), "b == 2");
	tep_filter_free(source);
	tep_filter_free(copy);
}

TEST(a_filter_keeps_its_handle_alive)
{
	struct tep_event_filter *filter;

	add_three();
	filter = filter_of("pair: a == 1");
	CHECK_INT(tep_get_ref(tep), 2);
	renew_handle();
	CHECK_INT(tep_filter_match(filter, pair_record(1, 0)), FILTER_MATCH);
	tep_filter_free(filter);
}

TEST(an_error_shows_where_it_is)
{
	struct tep_event_filter *filter = filter_of(NULL);
	char message[TEP_FILTER_ERROR_BUFSZ];
	int error;

	add_three();
	error = tep_filter_add_filter_str(filter, "pair: a =~ 5");
	CHECK_INT(tep_filter_strerror(filter, error, message, sizeof(message)), 0);
	CHECK_STR(message, " a =~ 5\n      ^\nOp not allowed with integers");
	CHECK_INT(tep_filter_strerror(filter, error, message, 4), -1);
	CHECK_INT(tep_filter_strerror(filter, ENOENT, message, sizeof(message)), -1);
	error = tep_filter_add_filter_str(filter, "missing");
	CHECK_INT(tep_filter_strerror(filter, error, message, sizeof(message)), 0);
	CHECK_STR(message, "no event found");
	tep_filter_free(filter);
}

TEST(a_refused_rule_leaves_the_old_one)
{
	struct tep_event_filter *filter;

	add_three();
	filter = filter_of("pair: a == 1");
	CHECK(tep_filter_add_filter_str(filter, "pair: (b == 2") < 0);
	CHECK_STR(text(filter, PAIR_ID), "a == 1");
	tep_filter_free(filter);
}

TEST(test_mode_prints_each_rule)
{
	add_three();
	tep_set_test_filters(tep, 1);
	CAPTURE(tep_filter_free(filter_of("pair.*: a==1")));
	CHECK_STR(captured_out, " 'pair_two: a == 1'\n 'pair: a == 1'\n");
}
