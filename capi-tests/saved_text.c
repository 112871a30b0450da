/* Text as people save it gives what the clean text gives. */
#include "sample.h"

enum { CRLF = 1, BYTE_ORDER_MARK = 2, TRAILING_BLANKS = 4, NO_FINAL_NEWLINE = 8, EVERY_STYLE = 16 };

/* The text in a mix of styles, NUL-ended, against a guard page. */
static char *saved(const char *text, int style)
{
	if (style & BYTE_ORDER_MARK)
		trace_seq_puts(&out, "\xef\xbb\xbf");
	for (; *text; text++) {
		if (*text != '\n') {
			trace_seq_putc(&out, *text);
			continue;
		}
		if (style & TRAILING_BLANKS)
			trace_seq_puts(&out, " \t ");
		if (text[1] || !(style & NO_FINAL_NEWLINE))
			trace_seq_puts(&out, style & CRLF ? "\r\n" : "\n");
	}
	text = take_output();
	return against_guard_page(GUARD_TEXT, text, strlen(text) + 1);
}

#define STYLE_TEST(name)                                             \
	static void name(int style);                                 \
	TEST_OURS(name)                                              \
	{                                                            \
		for (int style = 0; style < EVERY_STYLE; style++) {  \
			renew_handle();                              \
			name(style);                                 \
		}                                                    \
	}                                                            \
	static void name(int style)

STYLE_TEST(formats)
{
	struct tep_event *event = add_format("test", saved(PAIR_FORMAT, style));

	CHECK_STR(event->name, "pair");
	CHECK_INT(event->flags, 0);
	CHECK_INT(event->format.nr_common, 4);
	CHECK_INT(event->format.nr_fields, 2);
	CHECK_STR(info(pair_record(1, -2)), "a=1 b=-2");
}

STYLE_TEST(header_pages)
{
	char *text = saved(FIELD(" u64 timestamp", 0, 8, 0) FIELD(" local_t commit", 8, 4, 1)
			   FIELD(" char data", 12, 8180, 0), style);

	CHECK_INT(tep_parse_header_page(tep, text, strlen(text), 8), 0);
	CHECK_INT(tep_get_header_timestamp_size(tep), 8);
	CHECK_INT(tep_get_sub_buffer_size(tep), 8192);
}

TEST_OURS(tables_whose_lines_end_with_a_carriage_return_alone)
{
	CHECK_INT(tep_parse_kallsyms(tep, "00000100 T first\r00000200 T second\r00000300 T last\r"), 0);
	CHECK_STR(tep_find_function(tep, 0x208), "second");
	CHECK_INT(tep_parse_saved_cmdlines(tep, "1 init\r2 kthreadd\r"), 0);
	CHECK_STR(tep_data_comm_from_pid(tep, 2), "kthreadd");
}

STYLE_TEST(kallsyms)
{
	CHECK_INT(tep_parse_kallsyms(tep, saved("100 T first\n\n200 t second\t[mod]\n300 T last\n", style)), 0);
	CAPTURE(tep_print_funcs(tep));
	CHECK_STR(captured_out, "0000000000000100 first\n0000000000000200 second [mod]\n0000000000000300 last\n");
}

STYLE_TEST(printk_formats)
{
	CHECK_INT(tep_parse_printk_formats(tep, saved("0x10 : \"one \"\n0x20 : \"two\\n\"\n", style)), 0);
	CAPTURE(tep_print_printk(tep));
	CHECK_STR(captured_out, "0000000000000010 one \n0000000000000020 two\n");
}

STYLE_TEST(saved_cmdlines)
{
	/* Blanks at the end of a line are part of the task's name. */
	style &= ~TRAILING_BLANKS;
	CHECK_INT(tep_parse_saved_cmdlines(tep, saved("1 init\n2 Web Content\n3 caf\351\377\n4 12 %s\n", style)), 0);
	CHECK_STR(tep_data_comm_from_pid(tep, 1), "init");
	CHECK_STR(tep_data_comm_from_pid(tep, 2), "Web Content");
	CHECK_STR(tep_data_comm_from_pid(tep, 3), "caf\351\377");
	CHECK_STR(tep_data_comm_from_pid(tep, 4), "12 %s");
}

STYLE_TEST(last_boot_information)
{
	char *modules;

	add_sample_tables();
	modules = saved("mymod 16384 0 - Live 0xffffffffc0000000\n", style);
	CHECK_INT(tep_load_modules(tep, modules, strlen(modules)), 0);
	CHECK_INT(tep_parse_last_boot_info(tep, saved("ffffffff9a000000\t[kernel]\nffffffffc0500000\tmymod\n", style)), 0);
	CHECK_STR(tep_find_function(tep, 0xffffffff9a000104), "alpha");
	CHECK_STR(tep_find_function(tep, 0xffffffffc0500004), "mod_func");
}

STYLE_TEST(filters)
{
	struct tep_event_filter *filter = tep_filter_alloc(tep);

	add_pair();
	CHECK_INT(tep_filter_add_filter_str(filter, saved("test/pair\n", style)), 0);
	CHECK_INT(tep_filter_match(filter, pair_record(0, 0)), FILTER_MATCH);
	CHECK_INT(tep_filter_add_filter_str(filter, saved("pair: a == 1 &&\nb == 2\n", style)), 0);
	CHECK_INT(tep_filter_match(filter, pair_record(1, 2)), FILTER_MATCH);
	CHECK_INT(tep_filter_match(filter, pair_record(1, 3)), FILTER_MISS);
	tep_filter_free(filter);
}

TEST(odd_task_names_print_and_filter_as_bytes)
{
	struct tep_event_filter *filter = tep_filter_alloc(tep);

	add_pair();
	tep_parse_saved_cmdlines(tep, "1234 a b:\351,/\n");
	CHECK_WRITES(tep_print_event(tep, &out, pair_record(1, 2), "%8s", TEP_PRINT_COMM), " a b:\351,/");
	if (is_ours()) {
		CHECK_INT(tep_filter_add_filter_str(filter, "pair: COMM == \"a b:\351,/\""), 0);
		CHECK_INT(tep_filter_match(filter, pair_record(1, 2)), FILTER_MATCH);
	}
	tep_filter_free(filter);
}

/* Any process can give itself such a name, and the kernel lists it as it is. */
TEST_OURS(an_empty_name_or_one_with_a_newline_loses_no_other_task)
{
	tep_parse_saved_cmdlines(tep, "1 init\n2 \n3 two\nlines\n4 last\n");
	CHECK_STR(tep_data_comm_from_pid(tep, 1), "init");
	CHECK_STR(tep_data_comm_from_pid(tep, 4), "last");
}
