#include "sample.h"

struct tep_handle *tep;
struct trace_seq out;

static struct tep_record *records;
static char *taken;

const char rich_fields[] =
	FIELD("int i", 8, 4, 1)
	FIELD("unsigned int u", 12, 4, 0)
	FIELD("unsigned long ip", 16, 8, 0)
	FIELD("void * ptr", 24, 8, 0)
	FIELD("char comm[16]", 32, 16, 0)
	FIELD("__data_loc char[] name", 48, 4, 0)
	FIELD("short s", 52, 2, 1)
	FIELD("unsigned char b", 54, 1, 0)
	FIELD("char c", 55, 1, 1)
	FIELD("u8 mac[6]", 56, 6, 0)
	FIELD("u16 port", 62, 2, 0)
	FIELD("u8 ip4[4]", 64, 4, 0)
	FIELD("unsigned int flags", 68, 4, 0)
	FIELD("u8 ip6[16]", 72, 16, 0)
	FIELD("u32 words[3]", 88, 12, 0)
	FIELD("__data_loc u32[] list", 100, 4, 0)
	FIELD("s64 big", 104, 8, 1)
	FIELD("const char * str", 112, 8, 0)
	FIELD("__data_loc unsigned long[] mask", 120, 4, 0)
	FIELD("__rel_loc char[] rel", 124, 4, 0)
	FIELD("unsigned long zero", 128, 8, 0);

struct tep_record *rich_record(void)
{
	struct tep_record *record = new_record(RICH_ID, 168);

	put_number(record, 8, 4, -5);
	put_number(record, 12, 4, 0xdeadbeef);
	put_number(record, 16, 8, ALPHA + 0x10);
	put_number(record, 24, 8, 0xffff888012345678);
	put_bytes(record, 32, "bash", 4);
	put_number(record, 52, 2, -2);
	put_number(record, 54, 1, 200);
	put_number(record, 55, 1, 'A');
	put_bytes(record, 56, "\x00\x1b\x21\xaa\xbb\x0c", 6);
	put_number(record, 62, 2, 8080);
	put_bytes(record, 64, "\xc0\xa8\x01\x07", 4);
	put_number(record, 68, 4, 5);
	put_bytes(record, 72, "\x20\x01\x0d\xb8\0\0\0\0\0\0\0\0\0\0\x0a\x01", 16);
	put_number(record, 88, 4, 1);
	put_number(record, 92, 4, 22);
	put_number(record, 96, 4, 333);
	put_number(record, 104, 8, -1234567890123);
	put_number(record, 112, 8, GREETING);

	put_number(record, 48, 4, 5 << 16 | 136);
	put_bytes(record, 136, "sda1", 5);
	put_number(record, 100, 4, 8 << 16 | 144);
	put_number(record, 144, 4, 7);
	put_number(record, 148, 4, 0x1000);
	put_number(record, 120, 4, 8 << 16 | 152);
	put_number(record, 152, 8, 0x10000002f);
	put_number(record, 124, 4, 5 << 16 | (160 - 128));
	put_bytes(record, 160, "near", 5);
	return record;
}

const char sample_kallsyms[] = "ffffffff81000000 T _text\n"
			       "ffffffff81000100 T alpha\n"
			       "ffffffff81000200 t beta\n"
			       "ffffffff81000300 T _etext\n"
			       "ffffffffc0000000 t mod_func\t[mymod]\n"
			       "ffffffffc0000100 t mod_last\t[mymod]\n";

void add_sample_tables(void)
{
	REQUIRE(!tep_parse_kallsyms(tep, sample_kallsyms));
	REQUIRE(!tep_parse_printk_formats(tep, "0xffffffff82000000 : \"hello\"\n"));
	REQUIRE(!tep_parse_saved_cmdlines(tep, "1 init\n1234 worker\n"));
}

struct tep_handle *new_handle(void)
{
	struct tep_handle *handle = tep_alloc();

	REQUIRE(handle);
	tep_set_long_size(handle, 8);
	tep_set_file_bigendian(handle, TEP_LITTLE_ENDIAN);
	return handle;
}

void renew_handle(void)
{
	tep_free(tep);
	tep = new_handle();
}

void test_setup(void)
{
	require_library((const void *)tep_alloc);
	tep = new_handle();
	trace_seq_init(&out);
}

void test_teardown(void)
{
	while (records) {
		struct tep_record *next = records->priv;

		free(records->data);
		free(records);
		records = next;
	}
	free(taken);
	trace_seq_destroy(&out);
	tep_free(tep);
	/* So that a leak checker does not find a leaked handle reachable. */
	tep = NULL;
}

struct tep_event *add_format(const char *system, const char *format)
{
	struct tep_event *event = NULL;

	REQUIRE(tep_parse_format(tep, &event, format, strlen(format), system) == 0);
	REQUIRE(event);
	return event;
}

struct tep_event *add_event(const char *system, const char *name, int id, const char *fields,
			    const char *print)
{
	struct tep_event *event;
	char *format;

	REQUIRE(asprintf(&format, "name: %s\nID: %d\nformat:\n" COMMON_FIELDS "\n%s\nprint fmt: %s\n",
			 name, id, fields, print) > 0);
	event = add_format(system, format);
	free(format);
	return event;
}

struct tep_event *add_pair(void)
{
	return add_format("test", PAIR_FORMAT);
}

struct tep_record *pair_record(int a, int b)
{
	struct tep_record *record = new_record(PAIR_ID, 16);

	put_number(record, 8, 4, a);
	put_number(record, 12, 4, b);
	return record;
}

struct tep_event *add_rich(const char *print)
{
	return add_event("test", "rich", RICH_ID, rich_fields, print);
}

struct tep_record *new_record(int id, int size)
{
	struct tep_record *record = calloc(1, sizeof(*record));

	REQUIRE(record && (record->data = calloc(1, size)));
	record->size = size;
	record->cpu = 2;
	record->ts = 1234567891500;
	record->priv = records;
	records = record;
	put_number(record, 0, 2, id);
	put_number(record, 4, 4, SAMPLE_PID);
	return record;
}

void put_number(struct tep_record *record, int offset, int size, unsigned long long value)
{
	REQUIRE(offset + size <= record->size);
	for (int i = 0; i < size; i++)
		((unsigned char *)record->data)[offset + i] = value >> 8 * i;
}

void put_bytes(struct tep_record *record, int offset, const void *bytes, int size)
{
	REQUIRE(offset + size <= record->size);
	memcpy((char *)record->data + offset, bytes, size);
}

struct tep_record cut_record(const struct tep_record *record, int size)
{
	struct tep_record cut = *record;

	REQUIRE(size <= record->size);
	cut.data = against_guard_page(GUARD_RECORD, record->data, size);
	cut.size = size;
	return cut;
}

const char *take_output(void)
{
	free(taken);
	REQUIRE(taken = strndup(out.buffer, out.len));
	trace_seq_reset(&out);
	return taken;
}

const char *info(struct tep_record *record)
{
	tep_print_event(tep, &out, record, "%s", TEP_PRINT_INFO);
	return take_output();
}

const char *print_rich(const char *print)
{
	renew_handle();
	add_sample_tables();
	add_rich(print);
	return info(rich_record());
}
