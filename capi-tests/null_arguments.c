/* NULL where 1.9.0 would follow it: each call gives its failure value. */
#include <kbuffer.h>

#include "sample.h"

TEST_OURS(no_handle)
{
	struct tep_record *record = pair_record(1, 2);
	struct tep_event *event;
	char text[] = "text";

	tep_ref(NULL);
	tep_reset_function_resolver(NULL);
	tep_print_funcs(NULL);
	tep_print_printk(NULL);
	tep_print_event(NULL, &out, record, "%s", TEP_PRINT_INFO);
	CHECK(tep_parse_event(NULL, PAIR_FORMAT, strlen(PAIR_FORMAT), "test") < 0);
	CHECK(tep_parse_format(NULL, &event, PAIR_FORMAT, strlen(PAIR_FORMAT), "test") < 0);
	CHECK_INT(tep_parse_header_page(NULL, text, 4, 8), -1);
	CHECK_INT(tep_parse_kallsyms(NULL, sample_kallsyms), -1);
	CHECK_INT(tep_parse_saved_cmdlines(NULL, "1 init\n"), -1);
	CHECK_INT(tep_parse_printk_formats(NULL, "0x1 : \"a\"\n"), -1);
	CHECK_INT(tep_register_comm(NULL, "init", 1), -1);
	CHECK_INT(tep_override_comm(NULL, "init", 1), -1);
	CHECK_INT(tep_register_function(NULL, text, 1, NULL), -1);
	CHECK_INT(tep_register_print_string(NULL, text, 1), -1);
	CHECK_INT(tep_load_btf(NULL, text, 4), -1);
	CHECK_INT(tep_data_type(NULL, record), -1);
	CHECK_STR(tep_data_comm_from_pid(NULL, 1), "<...>");
	CHECK(!tep_data_pid_from_comm(NULL, "init", NULL));
	CHECK(!tep_find_event(NULL, 1));
	CHECK(!tep_find_event_by_name(NULL, "test", "pair"));
	CHECK(!tep_find_event_by_record(NULL, record));
	CHECK(!tep_find_function(NULL, ALPHA));
}

TEST_OURS(no_text)
{
	struct tep_event *event = add_pair();

	CHECK(tep_parse_event(tep, NULL, 10, "test") < 0);
	CHECK_INT(tep_parse_kallsyms(tep, NULL), -1);
	CHECK_INT(tep_parse_saved_cmdlines(tep, NULL), -1);
	CHECK_INT(tep_parse_printk_formats(tep, NULL), -1);
	CHECK_INT(tep_register_function(tep, NULL, 1, NULL), -1);
	CHECK_INT(tep_register_print_string(tep, NULL, 1), -1);
	CHECK_INT(tep_load_btf(tep, NULL, 100), -1);
	CHECK_INT(tep_plugin_add_option(NULL, "1"), -1);
	CHECK_INT(trace_seq_puts(&out, NULL), 0);
	CHECK(!tep_find_event_by_name(tep, "test", NULL));
	CHECK(!tep_find_any_field(event, NULL));
	CHECK_INT(tep_get_events_count(tep), 1);
}

TEST_OURS(no_record_event_or_sequence)
{
	struct tep_event *event = add_pair();
	struct tep_record *record = pair_record(1, 2), hollow = { .size = 16 };
	unsigned long long value;

	tep_print_event(tep, NULL, record, "%s", TEP_PRINT_INFO);
	tep_print_event(tep, &out, NULL, "%s", TEP_PRINT_INFO);
	CHECK_WRITES(tep_print_event(tep, &out, record, "%d", TEP_PRINT_CPU), "2");
	CHECK_WRITES(tep_print_event(tep, &out, &hollow, "%d", TEP_PRINT_CPU), "[UNKNOWN EVENT]");
	tep_print_event(tep, NULL, record, "%d", TEP_PRINT_CPU);
	tep_print_event(tep, &out, NULL, "%d", TEP_PRINT_CPU);
	tep_print_event(NULL, &out, record, "%d", TEP_PRINT_CPU);
	tep_record_print_fields(&out, NULL, event);
	tep_record_print_fields(&out, record, NULL);
	tep_print_field_content(&out, record->data, 16, NULL);
	CHECK_INT(tep_data_pid(tep, NULL), -1);
	CHECK_INT(tep_data_pid(tep, &hollow), -1);
	CHECK_INT(tep_get_field_val(NULL, event, "a", NULL, &value, 1), -1);
	CHECK_INT(tep_get_field_val(NULL, event, "none", record, &value, 1), -1);
	CHECK_INT(trace_seq_putc(NULL, 'a'), 0);
	CHECK(!tep_find_field(NULL, "a"));
	CHECK(!tep_event_fields(NULL));
}

TEST_OURS(no_filter_or_kbuffer)
{
	struct tep_event_filter *filter = tep_filter_alloc(tep);

	add_pair();
	CHECK(tep_filter_add_filter_str(filter, NULL) < 0);
	CHECK(tep_filter_add_filter_str(filter, "") < 0);
	CHECK(tep_filter_add_filter_str(filter, ":") < 0);
	CHECK(tep_filter_add_filter_str(NULL, "pair") < 0);
	CHECK_INT(tep_filter_add_filter_str(filter, "pair"), 0);
	CHECK(tep_filter_match(filter, NULL) < 0);
	CHECK(tep_filter_match(NULL, pair_record(1, 2)) < 0);
	CHECK_INT(tep_filter_copy(filter, NULL), -1);
	CHECK(!tep_filter_make_string(NULL, PAIR_ID));
	tep_filter_reset(NULL);
	tep_filter_free(NULL);
	tep_filter_free(filter);
	CHECK(!kbuffer_dup(NULL));
	CHECK(!kbuffer_subbuffer(NULL));
	CHECK(!kbuffer_read_at_offset(NULL, 0, NULL));
}
