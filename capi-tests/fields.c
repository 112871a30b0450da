/* Reading numbers and fields from records. */
#include "sample.h"

/* Exported, but in no header. */
int get_field_val(struct trace_seq *s, struct tep_format_field *field, const char *name,
		  struct tep_record *record, unsigned long long *val, int err);
void breakpoint(void);

static const unsigned char counting[] = { 0xff, 0x81, 2, 3, 4, 5, 6, 7, 8 };

TEST(numbers_in_either_byte_order)
{
	const unsigned char *unaligned = counting + 1;

	CHECK_INT(tep_read_number(tep, unaligned, 1), 0x81);
	CHECK_INT(tep_read_number(tep, unaligned, 2), 0x0281);
	CHECK_INT(tep_read_number(tep, unaligned, 4), 0x04030281);
	CHECK_INT(tep_read_number(tep, unaligned, 8), 0x0807060504030281);
	tep_set_file_bigendian(tep, TEP_BIG_ENDIAN);
	CHECK_INT(tep_read_number(tep, unaligned, 2), 0x8102);
	CHECK_INT(tep_read_number(tep, unaligned, 4), 0x81020304);
	CHECK_INT(tep_read_number(tep, unaligned, 8), 0x8102030405060708);
}

TEST(other_sizes_read_as_zero)
{
	CHECK_INT(tep_read_number(tep, counting, 0), 0);
	CHECK_INT(tep_read_number(tep, counting, 3), 0);
	CHECK_INT(tep_read_number(tep, counting, -1), 0);
}

TEST(bytes_swap_when_the_two_orders_differ)
{
	uint32_t native = 0x01020304;

	tep_set_file_bigendian(tep, TEP_BIG_ENDIAN);
	tep_set_local_bigendian(tep, TEP_BIG_ENDIAN);
	CHECK_INT(tep_read_number(tep, &native, 4), 0x01020304);
	tep_set_local_bigendian(tep, TEP_LITTLE_ENDIAN);
	CHECK_INT(tep_read_number(tep, &native, 4), 0x04030201);
	CHECK_INT(tep_read_number(NULL, &native, 4), 0x01020304);
}

TEST(number_fields_are_zero_extended)
{
	struct tep_event *event = add_rich("\"\"");
	void *data = rich_record()->data;
	unsigned long long value;

	CHECK_INT(tep_read_number_field(tep_find_field(event, "i"), data, &value), 0);
	CHECK_INT(value, 0xfffffffb);
	CHECK_INT(tep_read_number_field(tep_find_field(event, "s"), data, &value), 0);
	CHECK_INT(value, 0xfffe);
	CHECK_INT(tep_read_number_field(tep_find_field(event, "name"), data, &value), 0);
	CHECK_INT(value, 5 << 16 | 136);
	CHECK_INT(tep_read_number_field(tep_find_field(event, "mac"), data, &value), -1);
	CHECK_INT(tep_read_number_field(NULL, data, &value), -1);
	CHECK_INT(value, 5 << 16 | 136);
}

TEST(a_field_may_be_the_callers_own)
{
	struct tep_format_field *copy = malloc(sizeof(*copy));
	unsigned long long value;

	*copy = *tep_find_field(add_pair(), "a");
	copy->offset = 12;
	CHECK_INT(tep_read_number_field(copy, pair_record(1, 2)->data, &value), 0);
	CHECK_INT(value, 2);
	CHECK_WRITES(tep_print_field_content(&out, pair_record(1, 2)->data, 16, copy), "2");
	free(copy);
}

TEST(values_by_name)
{
	struct tep_event *event = add_rich("\"\"");
	struct tep_record *record = rich_record();
	unsigned long long value;

	CHECK_INT(tep_get_field_val(&out, event, "big", record, &value, 1), 0);
	CHECK_INT(value, -1234567890123);
	CHECK_INT(tep_get_common_field_val(&out, event, "common_pid", record, &value, 1), 0);
	CHECK_INT(value, SAMPLE_PID);
	CHECK_INT(tep_get_any_field_val(&out, event, "i", record, &value, 1), 0);
	CHECK_INT(value, 0xfffffffb);
	CHECK_INT(tep_get_any_field_val(&out, event, "common_type", record, &value, 1), 0);
	CHECK_INT(value, RICH_ID);
	CHECK_INT(get_field_val(&out, tep_find_field(event, "port"), "port", record, &value, 1), 0);
	CHECK_INT(value, 8080);
	CHECK_STR(take_output(), "");
}

TEST(failures_are_written_only_on_request)
{
	struct tep_event *event = add_rich("\"\"");
	struct tep_record *record = rich_record();
	unsigned long long value;
	int length;

	CHECK_INT(tep_get_field_val(&out, event, "common_pid", record, &value, 1), -1);
	CHECK_STR(take_output(), "<CANT FIND FIELD common_pid>");
	CHECK_INT(tep_get_common_field_val(&out, event, "i", record, &value, 1), -1);
	CHECK_STR(take_output(), "<CANT FIND FIELD i>");
	CHECK_INT(tep_get_any_field_val(&out, event, "mac", record, &value, 1), -1);
	CHECK_STR(take_output(), " mac=INVALID");
	CHECK_INT(get_field_val(&out, NULL, "label", record, &value, 1), -1);
	CHECK_STR(take_output(), "<CANT FIND FIELD label>");
	CHECK(!tep_get_field_raw(&out, event, "common_pid", record, &length, 1));
	CHECK_STR(take_output(), "<CANT FIND FIELD common_pid>");

	CHECK_INT(tep_get_field_val(&out, event, "none", record, &value, 0), -1);
	CHECK_INT(tep_get_field_val(NULL, event, "mac", record, &value, 0), -1);
	CHECK(!tep_get_field_raw(NULL, event, "none", record, &length, 0));
	CHECK_STR(take_output(), "");
}

TEST(a_null_event_is_an_error)
{
	struct tep_record *record = rich_record();
	unsigned long long value;

	CHECK_INT(tep_get_field_val(&out, NULL, "i", record, &value, 1), -1);
	CHECK_INT(tep_get_common_field_val(&out, NULL, "i", record, &value, 1), -1);
	CHECK_INT(tep_get_any_field_val(&out, NULL, "i", record, &value, 1), -1);
	CHECK(!tep_get_field_raw(&out, NULL, "i", record, NULL, 1));
	CHECK_STR(take_output(), "");
}

TEST(raw_fields_point_into_the_record)
{
	struct tep_event *event = add_rich("\"\"");
	struct tep_record *record = rich_record();
	char *data = record->data;
	int length;

	CHECK(tep_get_field_raw(NULL, event, "comm", record, &length, 0) == data + 32);
	CHECK_INT(length, 16);
	CHECK(tep_get_field_raw(NULL, event, "list", record, &length, 0) == data + 144);
	CHECK_INT(length, 8);
	CHECK_STR(tep_get_field_raw(NULL, event, "rel", record, &length, 0), "near");
	CHECK_INT(length, 5);
	CHECK_STR(tep_get_field_raw(NULL, event, "name", record, NULL, 0), "sda1");
	put_number(record, 48, 4, 168);
	CHECK(tep_get_field_raw(NULL, event, "name", record, &length, 0) == data + 168);
	CHECK_INT(length, 0);
}

TEST(common_fields)
{
	struct tep_record *record = pair_record(0, 0);

	add_pair();
	put_number(record, 2, 1, 0x8d);
	put_number(record, 3, 1, 0xf2);
	CHECK_INT(tep_data_type(tep, record), PAIR_ID);
	CHECK_INT(tep_data_pid(tep, record), SAMPLE_PID);
	CHECK_INT(tep_data_flags(tep, record), 0x8d);
	CHECK_INT(tep_data_preempt_count(tep, record), 0xf2);
	put_number(record, 4, 4, -1);
	CHECK_INT(tep_data_pid(tep, record), -1);
}

TEST(common_fields_need_an_event)
{
	struct tep_record *record = pair_record(0, 0);

	CHECK_INT(tep_data_type(tep, record), -1);
	CHECK_INT(tep_data_pid(tep, record), -1);
	CHECK_INT(tep_data_flags(tep, record), -1);
	CHECK_INT(tep_data_preempt_count(tep, record), -1);
	add_pair();
	CHECK_INT(tep_data_pid(tep, record), SAMPLE_PID);
}

TEST(common_fields_lie_where_the_lowest_id_has_them)
{
	add_pair();
	add_format("test", "name: odd\nID: 1\nformat:\n" FIELD("unsigned short common_type", 0, 2, 0)
			   FIELD("int common_pid", 8, 4, 1) "\n\nprint fmt: \"\"\n");
	CHECK_INT(tep_data_pid(tep, pair_record(77, 0)), 77);
	CHECK_INT(tep_data_flags(tep, pair_record(77, 0)), -1);
}

TEST(a_big_endian_32_bit_record)
{
	struct tep_record *record = new_record(0, 24);
	struct tep_event *event;
	int length;

	tep_set_file_bigendian(tep, TEP_BIG_ENDIAN);
	tep_set_long_size(tep, 4);
	event = add_event("test", "be", 0x102,
			  FIELD("long n", 8, 4, 1) FIELD("__data_loc char[] s", 12, 4, 0),
			  "\"%ld %lx %s\", REC->n, REC->n, __get_str(s)");
	put_bytes(record, 0, "\1\2\0\0" "\0\0\1\0" "\x7f\xff\xff\xfe" "\0\3\0\x10" "hi", 19);
	CHECK_INT(tep_data_type(tep, record), 0x102);
	CHECK_INT(tep_data_pid(tep, record), 256);
	CHECK_STR(tep_get_field_raw(NULL, event, "s", record, &length, 0), "hi");
	CHECK_INT(length, 3);
	CHECK_STR(info(record), "2147483646 7ffffffe hi");
}

TEST(the_debugger_hook_has_no_effect)
{
	errno = 0;
	CAPTURE(breakpoint());
	CHECK_INT(errno, 0);
	CHECK_STR(captured_out, "");
	CHECK_STR(captured_err, "");
}
