/* Sequences, including the liberties that callers take with their members. */
#include <malloc.h>
#include <wchar.h>

#include "sample.h"

__attribute__((format(printf, 1, 2))) static int through_va_list(const char *format, ...)
{
	va_list args;
	int result;

	va_start(args, format);
	result = trace_seq_vprintf(&out, format, args);
	va_end(args);
	return result;
}

TEST(a_fresh_sequence)
{
	CHECK_INT(out.buffer_size, 4096);
	CHECK(malloc_usable_size(out.buffer) >= 4096);
	CHECK_INT(out.len, 0);
	CHECK_INT(out.readpos, 0);
	CHECK_INT(out.state, TRACE_SEQ__GOOD);
}

TEST(writers_append_and_return_lengths)
{
	CHECK_INT(trace_seq_puts(&out, "abc"), 3);
	CHECK_INT(trace_seq_puts(&out, ""), 0);
	CHECK_INT(trace_seq_putc(&out, 0xe9), 1);
	CHECK_INT(trace_seq_printf(&out, "%03d", 7), 3);
	CHECK_INT(trace_seq_printf(&out, "%s", ""), 0);
	CHECK_INT(through_va_list("%s-%d", "v", 10), 4);
	CHECK_INT(out.len, 11);
	trace_seq_terminate(&out);
	CHECK_INT(out.len, 11);
	CHECK_STR(out.buffer, "abc\351007v-10");
}

TEST(formats_are_the_c_librarys)
{
	CHECK_WRITES(trace_seq_printf(&out, "%.2f %e %-4s| %*d %zu %#o %lc %%", 1.005, 1e10, "a", 3, 1,
				      (size_t)9, 8, (wint_t)'w'),
		     "1.00 1.000000e+10 a   |   1 9 010 w %");
	CHECK_WRITES(trace_seq_printf(&out, "%2$s %1$s", "a", "b"), "b a");
	CHECK_WRITES(trace_seq_printf(&out, "%d %d %d %d %d %d %d %lld %Lg", 1, 2, 3, 4, 5, 6, 7, -8LL, 9.5L),
		     "1 2 3 4 5 6 7 -8 9.5");
	errno = ENOENT;
	CHECK_WRITES(trace_seq_printf(&out, "%m"), strerror(ENOENT));
}

TEST(every_writer_grows_the_buffer_at_its_edge)
{
	for (int used = 4090; used < 4100; used++) {
		/* The last is left out on 1.9.0, which reads the va_list again after growing. */
		for (int writer = 0; writer < (is_ours() ? 4 : 3); writer++) {
			trace_seq_destroy(&out);
			trace_seq_init(&out);
			trace_seq_printf(&out, "%*s", used, "");
			if (writer == 0)
				trace_seq_puts(&out, "xyz");
			else if (writer == 1)
				trace_seq_printf(&out, "%s%c", "xy", 'z');
			else if (writer == 2)
				for (const char *c = "xyz"; *c; c++)
					trace_seq_putc(&out, *c);
			else
				through_va_list("%s%c", "xy", 'z');
			trace_seq_terminate(&out);
			CHECK_INT(out.len, used + 3);
			CHECK(out.buffer_size > out.len);
			CHECK_STR(out.buffer + used, "xyz");
		}
	}
}

TEST(there_is_no_limit)
{
	CHECK_INT(trace_seq_printf(&out, "%*d", 100000, 1), 100000);
	CHECK_INT(out.buffer[99999], '1');
}

TEST(reset_keeps_the_buffer)
{
	char *buffer = out.buffer;

	trace_seq_puts(&out, "abc");
	out.readpos = 2;
	trace_seq_reset(&out);
	CHECK(out.buffer == buffer);
	CHECK_INT(out.len, 0);
	CHECK_INT(out.readpos, 0);
	trace_seq_reset(NULL);
	trace_seq_destroy(NULL);
}

TEST(callers_may_edit_the_text_and_its_length)
{
	trace_seq_puts(&out, "abc\n");
	out.len--;
	out.buffer[0] = 'A';
	CHECK_WRITES(trace_seq_puts(&out, "!"), "Abc!");
}

TEST(callers_may_take_the_buffer_over)
{
	struct trace_seq seq;
	char *mine;

	trace_seq_init(&seq);
	trace_seq_printf(&seq, "%s", "mine");
	REQUIRE(mine = realloc(seq.buffer, seq.len + 1));
	CHECK_STR(mine, "mine");
	free(mine);
}

TEST_OURS(the_text_is_always_terminated)
{
	memset(out.buffer, 'x', out.buffer_size);
	trace_seq_puts(&out, "ab");
	CHECK_STR(out.buffer, "ab");
	trace_seq_putc(&out, 'c');
	CHECK_STR(out.buffer, "abc");
	add_pair();
	tep_print_event(tep, &out, pair_record(1, 2), "%s;", TEP_PRINT_INFO);
	CHECK_STR(out.buffer, "abca=1 b=2;");
}

TEST_OURS(a_sequence_may_be_appended_to_itself)
{
	trace_seq_printf(&out, "%3000s", "end");
	CHECK_INT(trace_seq_puts(&out, out.buffer), 3000);
	CHECK(!memcmp(out.buffer, out.buffer + 3000, 3000));
}

TEST(a_destroyed_sequence_is_poisoned)
{
	struct trace_seq seq;

	trace_seq_init(&seq);
	trace_seq_destroy(&seq);
	CHECK(seq.buffer != NULL);
	capture_begin();
	CHECK_INT(trace_seq_puts(&seq, "a"), 0);
	CHECK_INT(trace_seq_putc(&seq, 'a'), 0);
	CHECK_INT(trace_seq_printf(&seq, "a"), 0);
	trace_seq_terminate(&seq);
	trace_seq_destroy(&seq);
	CHECK_INT(trace_seq_do_printf(&seq), -1);
	capture_end();
	CHECK_INT(seq.state, TRACE_SEQ__BUFFER_POISONED);
	CHECK_STR(captured_out, "Usage of trace_seq after it was destroyed\n");
}

TEST(output_goes_through_the_callers_stream)
{
	trace_seq_puts(&out, "middle");
	capture_begin();
	printf("before ");
	CHECK_INT(trace_seq_do_printf(&out), 6);
	printf(" after");
	CHECK_INT(trace_seq_do_fprintf(&out, stderr), 6);
	capture_end();
	CHECK_STR(captured_out, "before middle after");
	CHECK_STR(captured_err, "middle");
	CHECK_INT(out.len, 6);
}

TEST(output_stops_at_a_nul_or_at_the_length)
{
	trace_seq_puts(&out, "ab");
	trace_seq_putc(&out, 0);
	trace_seq_puts(&out, "cd");
	CHECK_INT(out.len, 5);
	CAPTURE(CHECK_INT(trace_seq_do_printf(&out), 2));
	CHECK_STR(captured_out, "ab");
	out.len = 1;
	CAPTURE(CHECK_INT(trace_seq_do_printf(&out), 1));
	CHECK_STR(captured_out, "a");
}

TEST(a_write_error_is_reported)
{
	FILE *read_only = fopen("/dev/null", "r");

	trace_seq_puts(&out, "text");
	CHECK(trace_seq_do_fprintf(&out, read_only) < 0);
	fclose(read_only);
}

#define AS_LIBC(format, value)                                              \
	do {                                                                \
		char want[128];                                             \
                                                                            \
		snprintf(want, sizeof(want), format, value, 7);             \
		trace_seq_printf(&out, format, value, 7);                   \
		check_str(__FILE__, __LINE__, format, take_output(), want); \
	} while (0)

/* The common conversions do not reach the C library. The 7 shows that the right argument was taken. */
TEST(conversions_equal_those_of_the_c_library)
{
	static const char *const options[] = { "", "0", "2", "02", "08", "016", "017", "-5", "-05", "+", " ", "#",
					       "#010", ".0", ".3", "08.3", "21" };
	static const char *const lengths[] = { "", "h", "hh", "l", "z", "ll" };
	static const long long values[] = { 0, 9, -1, 0x80, 10000, 99999999, 100000000, INT32_MIN, 1LL << 32, INT64_MIN };
	char format[32];

	for (size_t option = 0; option < COUNT(options); option++) {
		sprintf(format, "<%%%ss>%%d", options[option]);
		AS_LIBC(format, "text");
		AS_LIBC(format, (char *)NULL);
		for (size_t i = 0; i < COUNT(lengths) * COUNT(values); i++) {
			const char *length = lengths[i % COUNT(lengths)];
			long long value = values[i / COUNT(lengths)];

			for (const char *letter = "diuxXo"; *letter; letter++) {
				sprintf(format, "<%%%s%s%c>%%d", options[option], length, *letter);
				if (!strcmp(length, "ll"))
					AS_LIBC(format, value);
				else if (*length == 'l' || *length == 'z')
					AS_LIBC(format, (long)value);
				else
					AS_LIBC(format, (int)value);
			}
		}
	}
}

/* With each length, the buffer has to grow at another point, or not at all. */
TEST_OURS(a_sequence_takes_its_own_text)
{
	static const char *const formats[] = { NULL, "%s", "<%s>", "%s%s", "%d%-9s|%.5s", "%2$s%1$d", "%s%f" };
	static const size_t lengths[] = { 0, 1, 100, 2040, 2048, 4030, 4095, 4096, 200000 };

	for (size_t i = 0; i < COUNT(formats) * COUNT(lengths); i++) {
		const char *format = formats[i % COUNT(formats)];
		char *old, *added = NULL;

		trace_seq_destroy(&out);
		trace_seq_init(&out);
		for (size_t at = 0; at < lengths[i / COUNT(formats)]; at++)
			trace_seq_putc(&out, 'a' + at % 26);
		old = strdup(out.buffer);
#define APPENDS(wanted, got)                        \
	do {                                        \
		int length = asprintf wanted;       \
		CHECK_INT(got, length);             \
	} while (0)
		if (!format)
			APPENDS((&added, "%s", old), trace_seq_puts(&out, out.buffer));
		else if (strchr(format, 'd'))
			APPENDS((&added, format, 7, old, old), trace_seq_printf(&out, format, 7, out.buffer, out.buffer));
		else if (strchr(format, 'f'))
			APPENDS((&added, format, old, 0.5), trace_seq_printf(&out, format, out.buffer, 0.5));
		else
			APPENDS((&added, format, old, old), trace_seq_printf(&out, format, out.buffer, out.buffer));
		CHECK(!strncmp(out.buffer, old, strlen(old)));
		CHECK_STR(out.buffer + strlen(old), added);
		free(old);
		free(added);
	}
}

TEST_OURS(a_format_may_lie_in_the_sequence)
{
	trace_seq_puts(&out, "%5000d|");
	CHECK_INT(trace_seq_printf(&out, out.buffer, 7), 5001);
	CHECK_STR(out.buffer + 5006, "7|");
}
