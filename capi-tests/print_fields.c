/* Printing fields one by one, and raw. */
#include "sample.h"

static struct tep_event *event;
static struct tep_record *record;

static void start(const char *print)
{
	renew_handle();
	add_sample_tables();
	event = add_rich(print);
	record = rich_record();
}

static const char *content(const char *name)
{
	tep_print_field_content(&out, record->data, record->size, tep_find_any_field(event, name));
	return take_output();
}

TEST(scalars_that_the_print_format_leaves_out)
{
	start("\"\"");
	CHECK_STR(content("i"), "-5");
	CHECK_STR(content("u"), "3735928559");
	CHECK_STR(content("s"), "-2");
	CHECK_STR(content("b"), "200");
	CHECK_STR(content("c"), "65");
	CHECK_STR(content("big"), "-1234567890123");
	CHECK_STR(content("ip"), "0xffffffff81000110");
	CHECK_STR(content("ptr"), "0xffff888012345678");
	CHECK_STR(content("str"), "0xffffffff82000000");
	CHECK_STR(content("zero"), "0x0");
	CHECK_STR(content("common_pid"), "1234");
}

TEST(arrays)
{
	start("\"\"");
	CHECK_STR(content("comm"), "bash");
	CHECK_STR(content("name"), "sda1");
	CHECK_STR(content("rel"), "near");
	CHECK_STR(content("ip4"), "ARRAY[c0, a8, 01, 07]");
	CHECK_STR(content("words"), "ARRAY[01, 00, 00, 00, 16, 00, 00, 00, 4d, 01, 00, 00]");
	CHECK_STR(content("list"), "ARRAY[07, 00, 00, 00, 00, 10, 00, 00]");
}

TEST(scalars_reuse_the_print_formats_conversion)
{
	start("\"u=%08x port=0x%x %pS %u %5d %s %c\", REC->u, REC->port, (void *)REC->ip, REC->b + 1, "
	      "REC->i, __print_flags(REC->flags, \"|\", {1, \"A\"}), REC->c");
	CHECK_STR(content("u"), "deadbeef");
	CHECK_STR(content("port"), "0x1f90");
	CHECK_STR(content("ip"), "alpha+0x10");
	CHECK_STR(content("b"), "200");
	CHECK_STR(content("i"), "   -5");
	CHECK_STR(content("flags"), "5");
	CHECK_STR(content("c"), "A");
}

TEST(conversions_are_reused_only_until_the_one_that_ends_the_format)
{
	record = pair_record(26, 27);
	event = add_event("test", "pair", PAIR_ID, PAIR_FIELDS, "\"%x %x.\", REC->b, REC->a");
	CHECK_WRITES(tep_record_print_fields(&out, record, event), " a=1a b=1b");
	event = add_event("test", "pair", PAIR_ID, PAIR_FIELDS, "\"%x %x\", REC->b, REC->a");
	CHECK_WRITES(tep_record_print_fields(&out, record, event), " a=1a b=27");
}

TEST(raw_symbols_show_their_address)
{
	add_sample_tables();
	event = add_event("test", "call", 1, FIELD("unsigned long ip", 8, 8, 0) FIELD("unsigned long up", 16, 8, 0),
			  "\"%ps <-- %pS\", (void *)REC->ip, REC->up");
	record = new_record(1, 24);
	put_number(record, 8, 8, ALPHA);
	put_number(record, 16, 8, BETA + 1);
	CHECK_WRITES(tep_print_event(tep, &out, record, "%s", TEP_PRINT_INFO_RAW), " ip=alpha (0xffffffff81000100) up=beta+0x1 (0xffffffff81000201)");
	CHECK_WRITES(tep_record_print_fields(&out, record, event), " ip=alpha up=beta+0x1");
	event->flags |= TEP_EVENT_FL_PRINTRAW;
	put_number(record, 16, 8, 0x10);
	CHECK_STR(info(record), " ip=alpha (0xffffffff81000100) up= (0x10)");
}

TEST(all_fields_or_a_selection)
{
	event = add_pair();
	record = pair_record(1, -2);
	CHECK_WRITES(tep_print_fields(&out, record->data, record->size, event), " a=1 b=-2");
	CHECK_WRITES(tep_record_print_fields(&out, record, event), " a=1 b=-2");
	CHECK_WRITES(tep_record_print_selected_fields(&out, record, event, 1), " a=1");
	CHECK_WRITES(tep_record_print_selected_fields(&out, record, event, 2), " b=-2");
	CHECK_WRITES(tep_record_print_selected_fields(&out, record, event, ~0ULL), " a=1 b=-2");
	CHECK_WRITES(tep_record_print_selected_fields(&out, record, event, 0), "");
}

TEST(the_deprecated_call_takes_no_length)
{
	start("\"\"");
	tep_print_field(&out, record->data, tep_find_field(event, "name"));
	CHECK_STR(out.buffer, "sda1");
}

TEST(binary_content_clears_the_string_flag)
{
	struct tep_format_field *ip4;

	start("\"\"");
	ip4 = tep_find_field(event, "ip4");
	CHECK(ip4->flags & TEP_FIELD_IS_STRING);
	content("ip4");
	CHECK(!(ip4->flags & TEP_FIELD_IS_STRING));
	put_bytes(record, 64, "abc", 4);
	CHECK_STR(content("ip4"), "ARRAY[61, 62, 63, 00]");
}

TEST(a_flag_that_the_caller_cleared_is_honoured)
{
	start("\"\"");
	CHECK_STR(content("name"), "sda1");
	tep_find_field(event, "name")->flags &= ~TEP_FIELD_IS_STRING;
	CHECK_STR(content("name"), "ARRAY[73, 64, 61, 31, 00]");
}

TEST(a_number_in_the_callers_format)
{
	start("\"\"");
	CHECK_INT(tep_print_num_field(&out, "port=%llu;", event, "port", record, 1), 10);
	CHECK_STR(take_output(), "port=8080;");
	CHECK_WRITES(tep_print_num_field(&out, "%#llx", event, "i", record, 1), "0xfffffffb");
	CHECK_WRITES(tep_print_num_field(&out, "%lld%%", event, "big", record, 1), "-1234567890123%");
	CHECK_INT(tep_print_num_field(&out, "%llu", event, "none", record, 1), -1);
	CHECK_STR(take_output(), "CAN'T FIND FIELD \"none\"");
	CHECK_INT(tep_print_num_field(&out, "%llu", event, "mac", record, 1), -1);
	CHECK_STR(take_output(), "CAN'T FIND FIELD \"mac\"");
	CHECK_INT(tep_print_num_field(&out, "%llu", event, "common_pid", record, 0), -1);
	CHECK_STR(take_output(), "");
}

TEST(a_function_in_the_callers_format)
{
	start("\"\"");
	/* 1.9.0 negates the offset. */
	CHECK_WRITES(tep_print_func_field(&out, "%s", event, "ip", record, 1),
		     is_ours() ? "alpha/0x10" : "alpha/0xfffffffffffffff0");
	put_number(record, 16, 8, ALPHA);
	CHECK_INT(tep_print_func_field(&out, "at %s;", event, "ip", record, 1), 13);
	CHECK_STR(take_output(), "at alpha/0x0;");
	CHECK_WRITES(tep_print_func_field(&out, "%s", event, "port", record, 1), "0x00001f90");
	CHECK_INT(tep_print_func_field(&out, "%s", event, "none", record, 1), -1);
	CHECK_STR(take_output(), "CAN'T FIND FIELD \"none\"");
	CHECK_INT(tep_print_func_field(&out, "%s", event, "none", record, 0), -1);
	CHECK_STR(take_output(), "");
}
