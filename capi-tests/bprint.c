/* trace_printk: format strings kept by address, and the bprint and bputs events. */
#include "sample.h"

#define FORMAT_ADDRESS 0xffffffff82000100ULL

static void add_bprint(void)
{
	REQUIRE(!tep_parse_kallsyms(tep, sample_kallsyms));
	add_event("ftrace", "bprint", 6,
		  FIELD("unsigned long ip", 8, 8, 0) FIELD("const char * fmt", 16, 8, 0) FIELD("u32 buf[]", 24, 0, 0),
		  "\"%ps: %s\", (void *)REC->ip, REC->fmt");
}

static struct tep_record *bprint_record(unsigned long long format, const char *packed, int size)
{
	struct tep_record *record = new_record(6, 24 + size);

	put_number(record, 8, 8, ALPHA + 1);
	put_number(record, 16, 8, format);
	put_bytes(record, 24, packed, size);
	return record;
}

/* `format` is quoted as in printk_formats. */
static const char *bprint(const char *format, const char *packed, int size)
{
	renew_handle();
	add_bprint();
	CHECK_INT(tep_register_print_string(tep, format, FORMAT_ADDRESS), 0);
	return info(bprint_record(FORMAT_ADDRESS, packed, size));
}

#define BPRINTS(want, format, packed) CHECK_STR(bprint(#format, packed, sizeof(packed) - 1), want)

TEST(packed_numbers)
{
	BPRINTS("alpha: plain", "plain\n", "");
	BPRINTS("alpha: -5 7 0xff", "%d %u %#x\n", "\xfb\xff\xff\xff" "\7\0\0\0" "\xff\0\0\0");
	BPRINTS("alpha: 1 -2 100000001", "%d %lld %lx", "\1\0\0\0" "\xfe\xff\xff\xff\xff\xff\xff\xff" "\1\0\0\0\1\0\0\0");
	BPRINTS("alpha: 4294967296 100% 00042", "%zu 100%% %05d", "\0\0\0\0\1\0\0\0" "\x2a\0\0\0");
	BPRINTS("alpha: [   7]", "[%*d]", "\4\0\0\0" "\7\0\0\0");
}

TEST(packed_strings_and_pointers)
{
	BPRINTS("alpha: ab=7", "%s=%d", "ab\0\0" "\7\0\0\0");
	BPRINTS("alpha: abcd e", "%s%s %s", "a\0bcd\0e\0");
	BPRINTS("alpha: beta+0x4 0x10", "%pS %p", "\4\2\0\x81\xff\xff\xff\xff" "\x10\0\0\0\0\0\0\0");
	BPRINTS("alpha: a\tb \"q\"\nnext", "a\tb \"q\"\nnext\n", "");
}

TEST(a_32_bit_kernel_packs_longs_in_four_bytes)
{
	struct tep_record *record = new_record(6, 28);

	tep_set_long_size(tep, 4);
	tep_parse_kallsyms(tep, "c0001000 T start\nc0002000 T end\n");
	tep_parse_printk_formats(tep, "0xc0800000 : \"%lu %llu\\n\"\n");
	add_event("ftrace", "bprint", 6,
		  FIELD("unsigned long ip", 8, 4, 0) FIELD("const char * fmt", 12, 4, 0) FIELD("u32 buf", 16, 0, 0),
		  "\"%pf: %s\", (void *)REC->ip, REC->fmt");
	put_number(record, 8, 4, 0xc0001004);
	put_number(record, 12, 4, 0xc0800000);
	put_number(record, 16, 4, 0);
	put_number(record, 20, 8, 1ULL << 32);
	CHECK_STR(info(record), "start: 0 4294967296");
	if (is_ours()) {
		tep_print_event(tep, &out, record, "%s", TEP_PRINT_INFO_RAW);
		CHECK_HAS(take_output(), " buf=ARRAY[00, 00, 00, 00, 00, 00, 00, 00, 01, 00, 00, 00]");
	}
}

TEST(each_address_has_its_own_format)
{
	add_bprint();
	CHECK_INT(tep_parse_printk_formats(tep, "0x200 : \"two %x\"\n0x100 : \"one : %d\"\n"), 0);
	CHECK_STR(info(bprint_record(0x100, "\x10\0\0\0", 4)), "alpha: one : 16");
	CHECK_STR(info(bprint_record(0x200, "\x10\0\0\0", 4)), "alpha: two 10");
	CHECK_STR(info(bprint_record(0x100, "\x11\0\0\0", 4)), "alpha: one : 17");
	CHECK_STR(info(bprint_record(0x300, "", 0)), "alpha: (NO FORMAT FOUND at 300)\n");
}

TEST(bputs_prints_the_string_at_an_address)
{
	struct tep_record *record = new_record(14, 24);

	add_sample_tables();
	add_event("ftrace", "bputs", 14, FIELD("unsigned long ip", 8, 8, 0) FIELD("const char * str", 16, 8, 0),
		  "\"%ps: %s\", (void *)REC->ip, REC->str");
	put_number(record, 8, 8, BETA);
	put_number(record, 16, 8, GREETING);
	CHECK_STR(info(record), "beta: hello");
	put_number(record, 16, 8, GREETING + 1);
	CHECK_STR(info(record), "beta: ffffffff82000001");
}

TEST(the_table_is_listed_by_address)
{
	char text[] = "bare";

	CHECK_INT(tep_parse_printk_formats(tep, "0xffffffff82000020 : \"late %d\\n\"\n0x10 : \"early\"\n"), 0);
	CHECK_INT(tep_register_print_string(tep, text, 0x20), 0);
	text[0] = 'x';
	CAPTURE(tep_print_printk(tep));
	CHECK_STR(captured_out, "0000000000000010 early\n0000000000000020 bare\nffffffff82000020 late %d\n");
}

TEST(an_empty_table)
{
	CHECK_INT(tep_parse_printk_formats(tep, ""), 0);
	CAPTURE(tep_print_printk(tep));
	CHECK_STR(captured_out, "");
}

TEST_OURS(formats_may_come_after_the_first_print)
{
	add_bprint();
	tep_register_print_string(tep, "\"one\"", 0x100);
	CHECK_HAS(info(bprint_record(0x200, "", 0)), "NO FORMAT FOUND");
	tep_register_print_string(tep, "\"two\"", 0x200);
	CHECK_STR(info(bprint_record(0x200, "", 0)), "alpha: two");
	CHECK_STR(info(bprint_record(0x100, "", 0)), "alpha: one");
}

TEST_OURS(narrow_arguments_are_packed_as_the_kernel_packs_them)
{
	BPRINTS("alpha: ab 513 7", "%c%c %hu %d", "ab\1\2" "\7\0\0\0");
}

TEST_OURS(a_flag_does_not_end_a_conversion)
{
	BPRINTS("alpha: [e   ] [7  ]", "[%-4s] [%-3d]", "e\0\0\0" "\7\0\0\0");
}

TEST_OURS(packed_arguments_cut_at_every_length)
{
	static const char packed[] = "\1\0\0\0" "text\0\0\0\0" "\2\0\0\0\0\0\0\0";
	struct tep_record *whole = bprint_record(FORMAT_ADDRESS, packed, sizeof(packed) - 1);

	add_bprint();
	tep_register_print_string(tep, "\"%d %s %llu\"", FORMAT_ADDRESS);
	for (int size = 0; size <= whole->size; size++) {
		struct tep_record cut = cut_record(whole, size);

		CHECK_INT(!strcmp(info(&cut), "alpha: 1 text 2"), size == whole->size);
	}
}
