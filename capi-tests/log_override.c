/* A program that defines the weak log functions itself. Also linked statically. */
#include <event-utils.h>

#include "sample.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static bool forward;

int tep_vprint(const char *name, enum tep_loglevel level, bool print_err, const char *format, va_list args)
{
	if (forward)
		return __tep_vprint(name, level, print_err, format, args);
	trace_seq_printf(&out, "%s/%d/%d: ", name, level, print_err);
	trace_seq_vprintf(&out, format, args);
	return 0;
}

/* perf has a function of this name. */
void pr_stat(const char *format, ...)
{
	trace_seq_printf(&out, "mine: %s", format);
}

TEST(the_programs_function_gets_each_message)
{
	tep_set_loglevel(TEP_LOG_ALL);
	CHECK_WRITES(tep_warning("w%d %s", 1, "x"), "libtraceevent/3/1: w1 x");
	CHECK_WRITES(tep_info("i%d", 2), "libtraceevent/4/0: i2");
	CHECK_WRITES(pr_stat("text"), "mine: text");
}

TEST(it_gets_the_librarys_own_warnings)
{
	tep_set_loglevel(TEP_LOG_WARNING);
	CAPTURE(add_event("test", "odd", 1, PAIR_FIELDS, "\"%d\", ) ("));
	CHECK_STR(captured_err, "");
	CHECK_HAS(take_output(), "libtraceevent/3/1: [test:odd]");
}

TEST(the_level_filters_before_it)
{
	CHECK_WRITES(tep_warning("unheard"), "");
}

TEST(it_may_call_the_real_one)
{
	forward = true;
	tep_set_loglevel(TEP_LOG_WARNING);
	errno = 0;
	CAPTURE(tep_warning("passed %s", "on"));
	CHECK_STR(captured_err, "passed on\n");
}

TEST(the_rest_of_the_library_works)
{
	add_rich("\"%s %d\", REC->comm, REC->i");
	CHECK_STR(info(rich_record()), "bash -5");
}
