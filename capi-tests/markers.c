/* Trace markers: a trailing array of size 0 runs to the record's end. */
#include "sample.h"

/* The C block of docs/markers.md. */
#include "marker_recipe.h"

static struct tep_event *print, *raw_data;

static void start(void)
{
	add_sample_tables();
	print = add_event("ftrace", "print", 5, FIELD("unsigned long ip", 8, 8, 0) FIELD("char buf[]", 16, 0, 0),
			  "\"%ps: %s\", (void *)REC->ip, REC->buf");
	raw_data = add_event("ftrace", "raw_data", 19, FIELD("unsigned int id", 8, 4, 0) FIELD("char buf[]", 12, 0, 0),
			     "\"id:%04x %08x\", REC->id, (int)REC->buf[0]");
}

static struct tep_record *text_marker(const char *bytes, int size)
{
	struct tep_record *record = new_record(5, 16 + size);

	put_number(record, 8, 8, ALPHA);
	put_bytes(record, 16, bytes, size);
	return record;
}

static struct tep_record *raw_marker(const char *bytes, int size)
{
	struct tep_record *record = new_record(19, 12 + size);

	put_number(record, 8, 4, 1);
	put_bytes(record, 12, bytes, size);
	return record;
}

static int match(const char *rule, struct tep_record *record)
{
	struct tep_event_filter *filter = tep_filter_alloc(tep);
	int result;

	CHECK_INT(tep_filter_add_filter_str(filter, rule), 0);
	result = tep_filter_match(filter, record);
	tep_filter_free(filter);
	return result;
}

TEST(text_prints_up_to_its_nul)
{
	start();
	CHECK_STR(info(text_marker("100% %s\n\0old", 12)), "alpha: 100% %s\n");
	CHECK_STR(info(text_marker("na\303\257ve\0\0", 8)), "alpha: na\303\257ve");
	CHECK_WRITES(tep_record_print_selected_fields(&out, text_marker("text\n\0xy", 8), print, 2), " buf=text\n");
	CHECK_INT(tep_find_field(print, "buf")->size, 0);
}

TEST_OURS(text_without_a_nul_prints_up_to_the_records_end)
{
	struct tep_record cut;

	start();
	cut = cut_record(text_marker("fullmore", 8), 20);
	CHECK_STR(info(&cut), "alpha: full");
	cut = cut_record(text_marker("", 0), 16);
	CHECK_STR(info(&cut), "alpha: ");
}

TEST(the_raw_field_has_its_true_length)
{
	struct tep_record *record = raw_marker("raw\0\377pay", 8);
	int length = -1;

	start();
	CHECK(tep_get_field_raw(NULL, raw_data, "buf", record, &length, 0) == (char *)record->data + 12);
	CHECK_INT(length, is_ours() ? 8 : 0);
	CHECK_INT(tep_find_field(raw_data, "buf")->size, 0);
}

TEST_OURS(filters_see_the_text)
{
	struct tep_record *record = text_marker("frame 7\0old", 12);

	start();
	CHECK_INT(match("print: buf == \"frame 7\"", record), FILTER_MATCH);
	CHECK_INT(match("print: buf =~ \"ME [0-9]$\"", record), FILTER_MATCH);
	CHECK_INT(match("print: buf =~ \"old\"", record), FILTER_MISS);
	CHECK_INT(match("print: buf != \"frame\"", record), FILTER_MATCH);
	CHECK_INT(match("print: buf == \"open\"", text_marker("open", 4)), FILTER_MATCH);
}

TEST_OURS(raw_output_of_a_raw_marker_shows_every_byte)
{
	start();
	CHECK_WRITES(tep_print_event(tep, &out, raw_marker("raw\0\377pay", 8), "%s", TEP_PRINT_INFO_RAW),
		     " id=0001 buf=ARRAY[72, 61, 77, 00, ff, 70, 61, 79]");
}

TEST_OURS(raw_output_of_one_text_marker_does_not_change_the_next)
{
	start();
	tep_record_print_selected_fields(&out, text_marker("na\303\257ve\0\0", 8), print, 2);
	take_output();
	CHECK_WRITES(tep_record_print_selected_fields(&out, text_marker("text\0\0\0", 8), print, 2), " buf=text");
}

TEST_OURS(the_documented_recipe)
{
	char *text;

	CHECK(!marker_text(tep, text_marker("early", 6)));
	start();
	CHECK_STR(text = marker_text(tep, text_marker("frame 7\n\0old", 12)), "frame 7\n");
	free(text);
	CHECK_STR(text = marker_text(tep, text_marker("full", 4)), "full");
	free(text);
	CHECK(!marker_text(tep, raw_marker("raw", 4)));
}
