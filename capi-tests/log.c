/* The library's own logging. */
#include <event-utils.h>

#include "sample.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum entry { VPRINT, REAL_VPRINT, VWARNING, VPR_STAT, REAL_VPR_STAT };

static int result;

static void log_through(enum entry entry, enum tep_loglevel level, bool print_err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	capture_begin();
	if (entry == VPRINT)
		result = tep_vprint("app", level, print_err, format, args);
	else if (entry == REAL_VPRINT)
		result = __tep_vprint("app", level, print_err, format, args);
	else if (entry == VWARNING)
		result = tep_vwarning("app", format, args);
	else if (entry == VPR_STAT)
		vpr_stat(format, args);
	else
		__vpr_stat(format, args);
	capture_end();
	va_end(args);
}

#define CHECK_LOGGED(out, err)                \
	do {                                  \
		CHECK_STR(captured_out, out); \
		CHECK_STR(captured_err, err); \
	} while (0)

static void parse_badly(void)
{
	add_event("test", "pair", PAIR_ID, PAIR_FIELDS, "\"%d\", ) (");
}

TEST(the_library_is_silent_by_default)
{
	CAPTURE(tep_warning("warning"); tep_info("info"); parse_badly());
	CHECK_LOGGED("", "");
}

TEST(each_level_includes_those_before_it)
{
	errno = 0;
	tep_set_loglevel(TEP_LOG_ERROR);
	CAPTURE(tep_warning("w%d", 1); tep_info("i%d", 1));
	CHECK_LOGGED("", "");
	tep_set_loglevel(TEP_LOG_WARNING);
	CAPTURE(tep_warning("w%d", 2); tep_info("i%d", 2));
	CHECK_LOGGED("", "w2\n");
	tep_set_loglevel(TEP_LOG_INFO);
	CAPTURE(tep_info("i%d", 3));
	CHECK_LOGGED("i3\n", "");
}

TEST(a_warning_explains_errno)
{
	tep_set_loglevel(TEP_LOG_ALL);
	errno = ENOENT;
	CAPTURE(tep_warning("lost"));
	CHECK_LOGGED("", "libtraceevent: No such file or directory\n  lost\n");
}

TEST(vprint_ignores_the_level_and_returns_errno)
{
	tep_set_loglevel(TEP_LOG_NONE);
	for (enum entry entry = VPRINT; entry <= REAL_VPRINT; entry++) {
		errno = ENOENT;
		log_through(entry, TEP_LOG_CRITICAL, true, "%s %.1f", "bad", 1.5);
		CHECK_INT(result, ENOENT);
		CHECK_LOGGED("", "app: No such file or directory\n  bad 1.5\n");
		errno = ENOENT;
		log_through(entry, TEP_LOG_WARNING, false, "quiet");
		CHECK_INT(result, ENOENT);
		CHECK_LOGGED("", "quiet\n");
		errno = 0;
		log_through(entry, TEP_LOG_ERROR, true, "fine");
		CHECK_INT(result, 0);
		CHECK_LOGGED("", "fine\n");
		errno = ENOENT;
		log_through(entry, TEP_LOG_INFO, true, "note %d", 1);
		CHECK_LOGGED("note 1\n", "");
	}
}

TEST(the_deprecated_calls)
{
	errno = 0;
	log_through(VWARNING, 0, false, "old %d", 1);
	CHECK_LOGGED("", "old 1\n");
	log_through(VPR_STAT, 0, false, "old %d", 2);
	CHECK_LOGGED("old 2\n", "");
	log_through(REAL_VPR_STAT, 0, false, "old %d", 3);
	CHECK_LOGGED("old 3\n", "");
	CAPTURE(pr_stat("old %d", 4); __pr_stat("old %d", 5));
	CHECK_LOGGED("", "");
	tep_set_loglevel(TEP_LOG_INFO);
	CAPTURE(pr_stat("old %d", 4); __pr_stat("old %d", 5));
	CHECK_LOGGED("old 4\nold 5\n", "");
}

TEST(a_bad_print_format_is_warned_about_by_name)
{
	tep_set_loglevel(TEP_LOG_WARNING);
	CAPTURE(parse_badly());
	CHECK_HAS(captured_err, "[test:pair]");
}

TEST(a_flag_silences_parsing_warnings)
{
	tep_set_loglevel(TEP_LOG_WARNING);
	tep_set_flag(tep, TEP_NO_PARSING_WARNINGS);
	CAPTURE(parse_badly());
	CHECK_LOGGED("", "");
}

static int handler(struct trace_seq *s __maybe_unused, struct tep_record *record __maybe_unused,
		   struct tep_event *event __maybe_unused, void *context __maybe_unused)
{
	return 0;
}

TEST(a_pending_handler_silences_parsing_warnings)
{
	tep_set_loglevel(TEP_LOG_WARNING);
	tep_register_event_handler(tep, -1, "test", "pair", handler, NULL);
	CAPTURE(parse_badly());
	CHECK_LOGGED("", "");
}
