/* The format language of tep_print_event. */
#include "sample.h"

/* The compiler takes these formats for printf's. */
#pragma GCC diagnostic ignored "-Wformat"
#pragma GCC diagnostic ignored "-Wformat-extra-args"
#pragma GCC diagnostic ignored "-Wformat-zero-length"

static struct tep_record *record;

/* Twice, because a format is printed in another way once it is known. */
#define LINE(want, ...)                                                              \
	do {                                                                         \
		CHECK_WRITES(tep_print_event(tep, &out, record, __VA_ARGS__), want); \
		CHECK_WRITES(tep_print_event(tep, &out, record, __VA_ARGS__), want); \
	} while (0)

static void start(void)
{
	add_sample_tables();
	add_pair();
	record = pair_record(1, 2);
}

static const char *latency(int flags, int preempt_count)
{
	put_number(record, 2, 1, flags);
	put_number(record, 3, 1, preempt_count);
	tep_print_event(tep, &out, record, "%s", TEP_PRINT_LATENCY);
	return take_output();
}

TEST(a_whole_line)
{
	start();
	LINE("          worker-1234  [002] .....  1234.567892: pair: a=1 b=2\n", "%16s-%-5d [%03d] %s %6.1000d: %s: %s\n", TEP_PRINT_COMM, TEP_PRINT_PID, TEP_PRINT_CPU,
	     TEP_PRINT_LATENCY, TEP_PRINT_TIME, TEP_PRINT_NAME, TEP_PRINT_INFO);
}

TEST(text_is_appended)
{
	start();
	trace_seq_puts(&out, ">");
	CHECK_WRITES(tep_print_event(tep, &out, record, "plain"), ">plain");
	trace_seq_puts(&out, ">");
	CHECK_WRITES(tep_print_event(tep, &out, record, "plain"), ">plain");
	LINE("", "");
}

TEST(strings_take_width_and_precision)
{
	start();
	LINE("  worker|worker  |wor|   wo", "%8s|%-8s|%.3s|%5.2s", TEP_PRINT_COMM, TEP_PRINT_COMM,
	     TEP_PRINT_COMM, TEP_PRINT_COMM);
	LINE("pair  |pa", "%-6s|%.2s", TEP_PRINT_NAME, TEP_PRINT_NAME);
	LINE("a=1 b=2|.....", "%20.2s|%20s", TEP_PRINT_INFO, TEP_PRINT_LATENCY);
}

TEST(integers_take_printf_conversions)
{
	start();
	LINE("1234 1234 1234 4d2 4D2 2322", "%d %u %i %x %X %o", TEP_PRINT_PID, TEP_PRINT_PID,
	     TEP_PRINT_PID, TEP_PRINT_PID, TEP_PRINT_PID, TEP_PRINT_PID);
	LINE("002|2  |  2|+2|0x2|0002", "%03d|%-3d|%3d|%+d|%#x|%.4d", TEP_PRINT_CPU, TEP_PRINT_CPU,
	     TEP_PRINT_CPU, TEP_PRINT_CPU, TEP_PRINT_CPU, TEP_PRINT_CPU);
	record->cpu = -1;
	LINE("-1 4294967295", "%d %u", TEP_PRINT_CPU, TEP_PRINT_CPU);
}

TEST(selectors)
{
	start();
	LINE(" a=1 b=2", "%s", TEP_PRINT_INFO_RAW);
	LINE("worker pair a=1 b=2", "%s %s %s", "COMMAND", "NAMES", "INFORM");
	LINE("[[UNKNOWN TEP TYPE other]]", "[%s]", "other");
	LINE("[]", "[%d]", 9);
}

TEST(times)
{
	start();
	LINE("1234567891500", "%d", TEP_PRINT_TIME);
	LINE(" 1234.567892", "%6.1000d", TEP_PRINT_TIME);
	LINE(" 1234.567891500", "%9d", TEP_PRINT_TIME);
	LINE(" 1234.567891500", "%9.1d", TEP_PRINT_TIME);
	LINE(" 1234.568", "%3.1000000d", TEP_PRINT_TIME);
	LINE("  1234567892", "%.1000d", TEP_PRINT_TIME);
	LINE("12345.67892", "%5.1000u", TEP_PRINT_TIME);
	LINE("1234567891500", "%12d", TEP_PRINT_TIME);
	record->ts = 1499;
	LINE("    0.000001", "%6.1000d", TEP_PRINT_TIME);
	LINE("        1499", "%12d", TEP_PRINT_TIME);
	record->ts = 999999500;
	LINE("    1.000000", "%6.1000d", TEP_PRINT_TIME);
	record->ts = 0;
	LINE("    0.000000000", "%9d", TEP_PRINT_TIME);
	LINE("           0", "%d", TEP_PRINT_TIME);
	record->ts = UINT64_MAX;
	LINE("18446744073.709551615", "%9d", TEP_PRINT_TIME);
}

TEST(the_nanosecond_flag_changes_nothing)
{
	start();
	tep_set_flag(tep, TEP_NSEC_OUTPUT);
	LINE(" 1234.567892", "%6.1000d", TEP_PRINT_TIME);
}

TEST(latency_columns)
{
	start();
	CHECK_STR(latency(0, 0), ".....");
	CHECK_STR(latency(TRACE_FLAG_IRQS_OFF, 0), "d....");
	CHECK_STR(latency(TRACE_FLAG_NEED_RESCHED_LAZY, 0), ".L...");
	CHECK_STR(latency(TRACE_FLAG_NEED_RESCHED, 0), ".N...");
	CHECK_STR(latency(TRACE_FLAG_NEED_RESCHED | TRACE_FLAG_NEED_RESCHED_LAZY, 0), ".N...");
	CHECK_STR(latency(TRACE_FLAG_HARDIRQ, 0), "..h..");
	CHECK_STR(latency(TRACE_FLAG_SOFTIRQ, 0), "..s..");
	CHECK_STR(latency(TRACE_FLAG_HARDIRQ | TRACE_FLAG_SOFTIRQ, 0), "..H..");
	CHECK_STR(latency(0xe0, 0), ".....");
	CHECK_STR(latency(0, 0x01), "...1.");
	CHECK_STR(latency(0, 0x0c), "...c.");
	CHECK_STR(latency(0, 0x20), "....2");
	CHECK_STR(latency(0x1d, 0xa3), "dNH3a");
}

TEST(latency_columns_of_old_kernels)
{
	add_format("test", "name: old\nID: 1\nformat:\n" COMMON_FIELDS FIELD("int common_lock_depth", 8, 4, 1)
			   "\n\nprint fmt: \"\"\n");
	record = new_record(1, 12);
	put_number(record, 8, 4, 3);
	/* 1.9.0 shows the depth a second time, as if it were the migrate-disable count. */
	CHECK_STR(latency(1, 2), is_ours() ? "d..2.3" : "d..2.33");
	put_number(record, 8, 4, -1);
	CHECK_STR(latency(1, 2), is_ours() ? "d..2.." : "d..2...");
}

TEST(latency_columns_of_old_realtime_kernels)
{
	add_format("test", "name: old\nID: 1\nformat:\n" COMMON_FIELDS
			   FIELD("unsigned short common_migrate_disable", 8, 2, 0) "\n\nprint fmt: \"\"\n");
	record = new_record(1, 12);
	CHECK_STR(latency(1, 2), "d..2.0");
	put_number(record, 8, 2, 3);
	CHECK_STR(latency(1, 2), "d..2.3");
}

TEST(an_unknown_event_prints_only_that)
{
	start();
	record = new_record(99, 16);
	LINE("[UNKNOWN EVENT]", "%d: %s\n", TEP_PRINT_PID, TEP_PRINT_INFO);
}

TEST(the_format_is_read_afresh_on_each_call)
{
	char format[] = "%d";

	start();
	LINE("1234", format, TEP_PRINT_PID);
	format[1] = 'x';
	LINE("4d2", format, TEP_PRINT_PID);
}

/* rasdaemon and uftrace set only these members; valgrind sees a read of any other. */
TEST(only_four_members_of_a_record_are_read)
{
	void *data = pair_record(5, 6)->data;

	start();
	REQUIRE(record = malloc(sizeof(*record)));
	record->data = data;
	record->size = 16;
	record->ts = 7;
	record->cpu = 1;
	LINE("1            7 a=5 b=6", "%d %d %s", TEP_PRINT_CPU, TEP_PRINT_TIME, TEP_PRINT_INFO);
	free(record);
}

TEST(printing_leaves_errno_alone)
{
	start();
	errno = 0;
	LINE("worker a=1 b=2", "%s %s", TEP_PRINT_COMM, TEP_PRINT_INFO);
	CHECK_INT(errno, 0);
}

TEST_OURS(a_cut_conversion_ends_the_format)
{
	start();
	for (const char *const *format = (const char *const[]){ "a%", "a%-12", "a%.", NULL }; *format; format++) {
		tep_print_event(tep, &out, record, against_guard_page(GUARD_TEXT, *format, strlen(*format) + 1));
		CHECK_INT(take_output()[0], 'a');
	}
}

/* The usual columns have a quick way, which gives way to the general one at a size. */
TEST(numbers_are_padded_as_by_printf)
{
	static const int values[] = { 0, 7, 80, 999, 9999, 10000, 4194304, 99999999, 100000000, -1 };
	char format[64], want[128];

	for (const char *const *flag = (const char *const[]){ "", "0", "-", NULL }; *flag; flag++) {
		renew_handle();
		start();
		for (int width = 1; width < 12; width++) {
			sprintf(format, "<%%%s%dd|%%%s%du>", *flag, width, *flag, width);
			for (size_t i = 0; i < COUNT(values); i++) {
				put_number(record, 4, 4, values[i]);
				record->cpu = values[COUNT(values) - 1 - i];
				sprintf(want, format, values[i], record->cpu);
				LINE(want, format, TEP_PRINT_PID, TEP_PRINT_CPU);
			}
		}
	}
}

TEST(names_are_padded_as_by_printf)
{
	static const char *const formats[] = { "%s|", "%16s|", "%-16s|", "%31s|", "%-31s|", "%32s|", "%8.8s|", "%-40.31s|" };
	static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789";
	char want[128];

	start();
	for (int skipped = 0; letters[skipped]; skipped++) {
		tep_register_comm(tep, letters + skipped, 5000 + skipped);
		put_number(record, 4, 4, 5000 + skipped);
		for (size_t i = 0; i < COUNT(formats); i++) {
			sprintf(want, formats[i], letters + skipped);
			LINE(want, formats[i], TEP_PRINT_COMM);
		}
	}
}

TEST(a_line_of_many_wide_columns)
{
	char format[512], want[1024];

	start();
	for (int dashes = 0; dashes < 160; dashes += 3) {
		memset(format, '-', dashes);
		strcpy(format + dashes, "%31s%31s%31s%31s");
		sprintf(want, format, "worker", "pair", "worker", "pair");
		LINE(want, format, TEP_PRINT_COMM, TEP_PRINT_NAME, TEP_PRINT_COMM, TEP_PRINT_NAME);
	}
}

TEST(an_event_of_many_long_numbers)
{
	char print[8192] = "\"", want[8192] = "";

	for (int i = 0; i < 60; i++) {
		sprintf(print + strlen(print), "%*s%%lld", i % 35, "");
		sprintf(want + strlen(want), "%*s%lld", i % 35, "", (long long)INT64_MIN);
	}
	strcat(print, "\"");
	for (int i = 0; i < 60; i++)
		strcat(print, ", REC->n");
	add_event("test", "many", 1, FIELD("s64 n", 8, 8, 1), print);
	record = new_record(1, 16);
	put_number(record, 8, 8, INT64_MIN);
	CHECK_STR(info(record), want);
}

TEST(a_task_is_printed_by_its_newest_name)
{
	start();
	for (int round = 0; round < 3; round++) {
		for (int pid = 7; pid < 5000; pid += 1024) {
			char name[32], want[40];

			sprintf(name, "task-%d-%d", pid, round);
			sprintf(want, "<%s>", name);
			put_number(record, 4, 4, pid);
			if (round == 0) {
				LINE("<<...>>", "<%s>", TEP_PRINT_COMM);
				tep_register_comm(tep, name, pid);
			} else {
				tep_override_comm(tep, name, pid);
			}
			LINE(want, "<%s>", TEP_PRINT_COMM);
		}
	}
}
