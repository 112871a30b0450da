/* Handles: references, settings, flags, the header page and error texts. */
#include <kbuffer.h>
#include <unistd.h>

#include "sample.h"

#define HEADER_PAGE_64                        \
	FIELD(" u64 timestamp", 0, 8, 0)      \
	FIELD(" local_t commit", 8, 8, 1)     \
	FIELD(" int overwrite", 8, 1, 1)      \
	FIELD(" char data", 16, 4080, 1)
#define HEADER_PAGE_32                        \
	FIELD(" u64 timestamp", 0, 8, 0)      \
	FIELD(" local_t commit", 8, 4, 1)     \
	FIELD(" int overwrite", 8, 1, 1)      \
	FIELD(" char data", 12, 8180, 0)

static int parse_header(const char *text, int long_size)
{
	return tep_parse_header_page(tep, against_guard_page(GUARD_TEXT, text, strlen(text)),
				     strlen(text), long_size);
}

TEST(a_new_handle_is_empty)
{
	struct tep_handle *fresh = tep_alloc();

	CHECK_INT(tep_get_ref(fresh), 1);
	CHECK_INT(tep_get_cpus(fresh), 0);
	CHECK_INT(tep_get_long_size(fresh), 0);
	CHECK_INT(tep_get_page_size(fresh), 0);
	CHECK_INT(tep_get_sub_buffer_size(fresh), 0);
	CHECK_INT(tep_get_sub_buffer_data_size(fresh), 0);
	CHECK_INT(tep_get_sub_buffer_commit_offset(fresh), 0);
	CHECK_INT(tep_get_header_page_size(fresh), 0);
	CHECK_INT(tep_get_header_timestamp_size(fresh), 0);
	CHECK_INT(tep_get_events_count(fresh), 0);
	CHECK_INT(tep_get_function_count(fresh), 0);
	CHECK(!tep_is_old_format(fresh));
	CHECK_INT(tep_is_file_bigendian(fresh), tep_is_bigendian());
	CHECK_INT(tep_is_local_bigendian(fresh), tep_is_bigendian());
	CHECK(!tep_get_first_event(fresh));
	tep_free(fresh);
}

TEST(the_last_reference_frees)
{
	struct tep_event *event = add_pair();

	tep_ref(tep);
	tep_ref(tep);
	CHECK_INT(tep_get_ref(tep), 3);
	tep_free(tep);
	CHECK_INT(tep_get_ref(tep), 2);
	tep_unref(tep);
	CHECK_INT(tep_get_ref(tep), 1);
	CHECK_STR(event->name, "pair");
}

TEST(settings_read_back)
{
	tep_set_cpus(tep, 96);
	tep_set_long_size(tep, 4);
	tep_set_page_size(tep, 65536);
	tep_set_file_bigendian(tep, TEP_BIG_ENDIAN);
	tep_set_local_bigendian(tep, TEP_BIG_ENDIAN);
	CHECK_INT(tep_get_cpus(tep), 96);
	CHECK_INT(tep_get_long_size(tep), 4);
	CHECK_INT(tep_get_page_size(tep), 65536);
	CHECK(tep_is_file_bigendian(tep));
	CHECK(tep_is_local_bigendian(tep));
	tep_set_local_bigendian(tep, TEP_LITTLE_ENDIAN);
	CHECK(!tep_is_local_bigendian(tep));
}

TEST(settings_are_not_validated)
{
	tep_set_cpus(tep, -1);
	tep_set_long_size(tep, 3);
	tep_set_page_size(tep, -7);
	CHECK_INT(tep_get_cpus(tep), -1);
	CHECK_INT(tep_get_long_size(tep), 3);
	CHECK_INT(tep_get_page_size(tep), -7);
}

TEST(flags_are_independent_bits)
{
	CHECK(!tep_test_flag(tep, TEP_NSEC_OUTPUT));
	tep_set_flag(tep, TEP_NSEC_OUTPUT | TEP_DISABLE_PLUGINS);
	CHECK(tep_test_flag(tep, TEP_NSEC_OUTPUT));
	CHECK(!tep_test_flag(tep, TEP_DISABLE_SYS_PLUGINS));
	CHECK(tep_test_flag(tep, TEP_DISABLE_SYS_PLUGINS | TEP_DISABLE_PLUGINS));
	tep_clear_flag(tep, TEP_NSEC_OUTPUT);
	CHECK(!tep_test_flag(tep, TEP_NSEC_OUTPUT));
	CHECK(tep_test_flag(tep, TEP_DISABLE_PLUGINS));
}

TEST(a_null_handle_is_accepted)
{
	tep_free(NULL);
	tep_unref(NULL);
	tep_set_flag(NULL, TEP_NSEC_OUTPUT);
	tep_clear_flag(NULL, TEP_NSEC_OUTPUT);
	tep_set_cpus(NULL, 1);
	tep_set_long_size(NULL, 8);
	tep_set_page_size(NULL, 4096);
	tep_set_file_bigendian(NULL, TEP_BIG_ENDIAN);
	tep_set_local_bigendian(NULL, TEP_BIG_ENDIAN);
	tep_set_test_filters(NULL, 1);
	CHECK(!tep_test_flag(NULL, TEP_NSEC_OUTPUT));
	CHECK_INT(tep_get_ref(NULL), 0);
	CHECK_INT(tep_get_cpus(NULL), 0);
	CHECK_INT(tep_get_long_size(NULL), 0);
	CHECK_INT(tep_get_page_size(NULL), 0);
	CHECK_INT(tep_get_sub_buffer_size(NULL), -1);
	CHECK_INT(tep_get_sub_buffer_data_size(NULL), -1);
	CHECK_INT(tep_get_sub_buffer_commit_offset(NULL), -1);
	CHECK_INT(tep_get_header_page_size(NULL), 0);
	CHECK_INT(tep_get_header_timestamp_size(NULL), 0);
	CHECK_INT(tep_get_events_count(NULL), 0);
	CHECK(!tep_is_file_bigendian(NULL));
	CHECK(!tep_is_local_bigendian(NULL));
	CHECK(!tep_is_old_format(NULL));
	CHECK(!tep_get_first_event(NULL));
	CHECK(!tep_get_event(NULL, 0));
	CHECK(!tep_list_events(NULL, TEP_EVENT_SORT_ID));
	CHECK(!tep_list_events_copy(NULL, TEP_EVENT_SORT_ID));
}

TEST(header_page_of_a_64_bit_kernel)
{
	CHECK_INT(parse_header(HEADER_PAGE_64, 8), 0);
	CHECK_INT(tep_get_header_page_size(tep), 8);
	CHECK_INT(tep_get_header_timestamp_size(tep), 8);
	CHECK_INT(tep_get_sub_buffer_size(tep), 4096);
	CHECK_INT(tep_get_sub_buffer_data_size(tep), 4080);
	CHECK_INT(tep_get_sub_buffer_commit_offset(tep), 8);
	CHECK_INT(tep_get_page_size(tep), 0);
	CHECK(!tep_is_old_format(tep));
}

TEST(header_page_of_a_32_bit_kernel)
{
	CHECK_INT(parse_header(HEADER_PAGE_32, 8), 0);
	CHECK_INT(tep_get_header_page_size(tep), 4);
	CHECK_INT(tep_get_sub_buffer_size(tep), 8192);
	CHECK_INT(tep_get_sub_buffer_data_size(tep), 8180);
	CHECK_INT(tep_get_long_size(tep), 8);
}

TEST(the_header_page_does_not_set_the_long_size)
{
	tep_set_long_size(tep, 0);
	CHECK_INT(parse_header(HEADER_PAGE_32, 8), 0);
	CHECK_INT(tep_get_long_size(tep), 0);
}

TEST(header_page_without_overwrite_or_signedness)
{
	CHECK_INT(parse_header("\tfield: u64 timestamp;\toffset:0;\tsize:8;\n"
			       "\tfield: local_t commit;\toffset:8;\tsize:4;\n"
			       "\tfield: char data;\toffset:12;\tsize:4084;\n", 4), 0);
	CHECK_INT(tep_get_header_page_size(tep), 4);
	CHECK_INT(tep_get_sub_buffer_size(tep), 4096);
}

TEST(an_empty_header_page_selects_the_old_format)
{
	CHECK_INT(parse_header("", 4), -1);
	CHECK(tep_is_old_format(tep));
	CHECK_INT(tep_get_header_page_size(tep), 4);
	CHECK_INT(tep_get_header_timestamp_size(tep), 8);
	CHECK_INT(tep_get_sub_buffer_size(tep), getpagesize());
}

TEST(a_handle_makes_a_kbuffer_for_its_machine)
{
	/* Big-endian with a 4-byte commit: one event of 4 bytes, 3 ticks after 0x100. */
	unsigned char page[8192] = { 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 8, 0x08, 0, 0, 3 };
	unsigned long long ts;
	struct kbuffer *kbuf;

	tep_set_long_size(tep, 4);
	tep_set_file_bigendian(tep, TEP_BIG_ENDIAN);
	parse_header(HEADER_PAGE_32, 4);
	REQUIRE(kbuf = tep_kbuffer(tep));
	CHECK_INT(kbuffer_load_subbuffer(kbuf, page), 0);
	CHECK(kbuffer_read_event(kbuf, &ts) == page + 16);
	CHECK_INT(ts, 0x103);
	kbuffer_free(kbuf);
}

TEST(every_error_has_its_text)
{
#define _PE(code, text) { TEP_ERRNO__##code, text }
	static const struct {
		enum tep_errno code;
		const char *text;
	} errors[] = { TEP_ERRORS };
	char text[128];

	CHECK_INT(COUNT(errors), 29);
	for (size_t i = 0; i < COUNT(errors); i++) {
		CHECK_INT(tep_strerror(tep, errors[i].code, text, sizeof(text)), 0);
		CHECK_STR(text, errors[i].text);
	}
}

TEST(error_texts_at_the_edges)
{
	char text[64] = "untouched";

	CHECK_INT(tep_strerror(tep, TEP_ERRNO__SYNTAX_ERROR, text, 0), 0);
	CHECK_INT(tep_strerror(tep, __TEP_ERRNO__START, text, sizeof(text)), -1);
	CHECK_INT(tep_strerror(tep, __TEP_ERRNO__END, text, sizeof(text)), -1);
	CHECK_INT(tep_strerror(tep, -1, text, sizeof(text)), -1);
	CHECK_STR(text, "untouched");
	CHECK_INT(tep_strerror(NULL, TEP_ERRNO__SYNTAX_ERROR, text, 7), 0);
	CHECK_STR(text, "syntax");
	CHECK_INT(tep_strerror(tep, ENOENT, text, sizeof(text)), 0);
	CHECK_STR(text, strerror(ENOENT));
	CHECK_INT(tep_strerror(tep, 0, text, sizeof(text)), 0);
	CHECK_STR(text, strerror(0));
}

TEST(an_errno_gives_the_result_of_strerror_r)
{
	char text[64];

	CHECK_INT(tep_strerror(tep, ENOENT, text, 4), ERANGE);
	CHECK_STR(text, "No ");
#ifdef __GLIBC__
	CHECK_INT(tep_strerror(tep, 9999, text, sizeof(text)), EINVAL);
#endif
}

TEST(junk_in_a_header_page_or_among_strings_is_passed_over)
{
	char header[] = FIELD("u64 timestamp", 0, 8, 0) FIELD("local_t commit", 8, 4, 1) "junk\n", junk[] = "junk";

	CHECK_INT(tep_parse_header_page(tep, header, strlen(header), 8), 0);
	CHECK_INT(tep_parse_header_page(tep, junk, strlen(junk), 8), 0);
	CHECK_INT(tep_get_header_timestamp_size(tep), 8);
	CHECK_INT(tep_get_header_page_size(tep), 4);
	CHECK_INT(tep_parse_printk_formats(tep, "junk\n0xffffffff82000000 : \"hello\"\n"), 0);
	CHECK_STR((add_rich("\"%s\", REC->str"), info(rich_record())), "hello");
}
