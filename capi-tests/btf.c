/* Function prototypes and arguments from BTF. */
#include "sample.h"

enum kind { INT = 1, PTR = 2, STRUCT = 4, ENUM = 6, TYPEDEF = 8, CONST = 10, FUNC = 12, PROTO = 13 };
enum { SIGNED = 1 << 24, BOOL = 4 << 24 };

static unsigned char types[1024];
static char strings[512];
static size_t types_size, strings_size;
static int type_count;
static bool big_endian;

static void store(unsigned char *at, uint32_t value, int size)
{
	for (int i = 0; i < size; i++)
		at[big_endian ? size - 1 - i : i] = value >> 8 * i;
}

static void word(uint32_t value)
{
	store(types + types_size, value, 4);
	types_size += 4;
}

static void name(const char *text)
{
	word(*text ? strings_size : 0);
	strings_size += sprintf(strings + strings_size, "%s", text) + 1;
}

static int type(const char *text, enum kind kind, int members, uint32_t size_or_type)
{
	name(text);
	word(kind << 24 | members);
	word(size_or_type);
	return ++type_count;
}

static int integer(const char *text, int size, int encoding)
{
	int id = type(text, INT, 0, size);

	word(encoding | size * 8);
	return id;
}

static void member(const char *text, uint32_t type_or_value)
{
	name(text);
	word(type_or_value);
}

/* Returns a malloc'd blob that describes four functions. */
static unsigned char *assemble(size_t *size)
{
	int s32, u64, u8, boolean, size_type, file, file_pointer, text, mode, prototype;
	unsigned char *blob;

	types_size = type_count = 0;
	strings_size = 1;
	s32 = integer("int", 4, SIGNED);
	u64 = integer("long unsigned int", 8, 0);
	u8 = integer("char", 1, 0);
	boolean = integer("_Bool", 1, BOOL);
	size_type = type("size_t", TYPEDEF, 0, u64);
	file = type("file", STRUCT, 0, 0);
	file_pointer = type("", PTR, 0, file);
	text = type("", PTR, 0, type("", CONST, 0, u8));
	mode = type("mode", ENUM, 2, 4);
	member("SLOW", 0);
	member("FAST", 1);

	prototype = type("", PROTO, 3, s32);
	member("file", file_pointer);
	member("count", size_type);
	member("fd", s32);
	type("reader", FUNC, 1, prototype);

	prototype = type("", PROTO, 4, 0);
	member("path", text);
	member("wait", boolean);
	member("how", mode);
	member("c", u8);
	type("mixed", FUNC, 1, prototype);

	type("idle", FUNC, 1, type("", PROTO, 0, 0));

	prototype = type("", PROTO, 2, file_pointer);
	member("format", text);
	member("", 0);
	type("variadic", FUNC, 1, prototype);

	*size = 24 + types_size + strings_size;
	REQUIRE(blob = calloc(1, *size));
	store(blob, 0xeb9f, 2);
	blob[2] = 1;
	store(blob + 4, 24, 4);
	store(blob + 12, types_size, 4);
	store(blob + 16, types_size, 4);
	store(blob + 20, strings_size, 4);
	memcpy(blob + 24, types, types_size);
	memcpy(blob + 24 + types_size, strings, strings_size);
	return blob;
}

/* Loads BTF in this machine's byte order, and frees the blob at once. */
static void load(void)
{
	unsigned char *blob;
	size_t size;

	big_endian = tep_is_bigendian();
	tep_set_file_bigendian(tep, big_endian);
	blob = assemble(&size);
	CHECK_INT(tep_load_btf(tep, blob, size), 0);
	memset(blob, 0, size);
	free(blob);
}

static uint64_t values[] = { 0xffff888000001000, 4096, 0xfffffffe, 65, 5, 6 };

static const char *arguments(const char *function, int count)
{
	CHECK_INT(tep_btf_print_args(tep, &out, values, count, 8, function), 0);
	return take_output();
}

static const char *prototype(const char *function, int count)
{
	CHECK_INT(tep_btf_list_args(tep, &out, function), count);
	return take_output();
}

TEST(prototypes)
{
	load();
	CHECK_STR(prototype("reader", 3), "struct file *file, size_t count, int fd");
	CHECK_STR(prototype("mixed", 4), "const unsigned char *path, unsigned char wait, enum mode how, unsigned char c");
	CHECK_STR(prototype("idle", 0), "");
	CHECK_STR(prototype("missing", -1), "");
	CHECK_STR(prototype("file", -1), "");
}

TEST(arguments_by_name_and_type)
{
	load();
	CHECK_STR(arguments("reader", 6), "file=0xffff888000001000, count=0x1000, fd=4294967294");
	CHECK_STR(arguments("idle", 6), "");
	CHECK_STR(arguments("reader", 2), "file=0xffff888000001000, count=0x1000, ...");
	CHECK_STR(arguments("missing", 2), "ffff888000001000, 1000");
	values[1] = values[2] = 1;
	CHECK_STR(arguments("mixed", 6), is_ours() ? "path=0xffff888000001000, wait=0x1, how=1 [FAST], c=0x41"
			    : "path=0xffff888000001000, wait=0x1, how=1, c=0x41");
}

TEST(variadic_functions)
{
	load();
	CHECK_STR(arguments("variadic", 3), "format=0xffff888000001000, =");
}

TEST(arguments_of_a_32_bit_kernel)
{
	uint32_t narrow[] = { 0xc0001000, 7, 9 };

	load();
	CHECK_INT(tep_btf_print_args(tep, &out, narrow, 3, 4, "reader"), 0);
	CHECK_STR(take_output(), "file=0xc0001000, count=0x7, fd=9");
}

TEST(without_btf_arguments_are_bare_hex)
{
	tep_set_file_bigendian(tep, tep_is_bigendian());
	CHECK_STR(arguments("reader", 3), "ffff888000001000, 1000, fffffffe");
	CHECK_STR(prototype("reader", -1), "");
}

TEST(bad_calls)
{
	load();
	CHECK_INT(tep_btf_print_args(tep, &out, values, 3, 8, NULL), -1);
	CHECK_INT(tep_btf_print_args(tep, &out, values, 3, 2, "reader"), -1);
	CHECK_STR(take_output(), "");
}

TEST(a_second_load_replaces_the_first)
{
	load();
	load();
	CHECK_HAS(arguments("reader", 3), "count=");
}

TEST(what_is_not_btf_is_refused)
{
	char junk[64] = "not BTF at all";

	CHECK_INT(tep_load_btf(tep, junk, sizeof(junk)), -1);
}

TEST_OURS(btf_of_the_other_byte_order)
{
	unsigned char *blob;
	size_t size;

	big_endian = !tep_is_bigendian();
	tep_set_file_bigendian(tep, big_endian);
	blob = assemble(&size);
	CHECK_INT(tep_load_btf(tep, blob, size), 0);
	CHECK_HAS(prototype("reader", 3), "count");
	free(blob);
}

TEST_OURS(btf_cut_at_every_length_is_refused)
{
	size_t size;
	unsigned char *blob = assemble(&size);

	for (size_t cut = 0; cut < size; cut++)
		CHECK_INT(tep_load_btf(tep, against_guard_page(GUARD_TEXT, blob, cut), cut), -1);
	free(blob);
}

TEST_OURS(btf_with_any_byte_changed_is_refused_or_read_safely)
{
	size_t size;
	unsigned char *blob = assemble(&size);

	for (size_t at = 0; at < size; at++) {
		unsigned char *changed = against_guard_page(GUARD_TEXT, blob, size);

		changed[at] ^= 0x0b;
		renew_handle();
		if (tep_load_btf(tep, changed, size))
			continue;
		CHECK(tep_btf_list_args(tep, &out, "mixed") >= -1);
		CHECK(tep_btf_print_args(tep, &out, values, 6, 8, "reader") >= -1);
		CHECK(strlen(take_output()) < 4096);
	}
	free(blob);
}
