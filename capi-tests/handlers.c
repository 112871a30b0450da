/* Event handlers and print functions. */
#include "sample.h"

static struct tep_record *seen_record;
static struct tep_event *seen_event;
static int handler_result;

static int say(struct trace_seq *s, struct tep_record *record, struct tep_event *event, void *text)
{
	seen_record = record;
	seen_event = event;
	trace_seq_puts(s, text);
	return handler_result;
}

static char one[] = "one", two[] = "two";

static const char *pair_info(void)
{
	return info(pair_record(1, 2));
}

TEST(a_handler_replaces_the_print_format)
{
	struct tep_event *event = add_pair();
	struct tep_record *record = pair_record(1, 2);

	CHECK_INT(tep_register_event_handler(tep, -1, "test", "pair", say, one), TEP_REGISTER_SUCCESS_OVERWRITE);
	CHECK(event->handler == say && event->context == one);
	CHECK_STR(info(record), "one");
	CHECK(seen_record == record && seen_event == event);
	CHECK_INT(tep_register_event_handler(tep, PAIR_ID, NULL, NULL, say, two), TEP_REGISTER_SUCCESS_OVERWRITE);
	CHECK_STR(info(record), "two");
}

TEST(any_result_but_zero_adds_the_default)
{
	add_pair();
	tep_register_event_handler(tep, -1, NULL, "pair", say, one);
	handler_result = 1;
	CHECK_STR(pair_info(), "onea=1 b=2");
	handler_result = -1;
	CHECK_STR(pair_info(), "onea=1 b=2");
}

TEST(flags_that_the_caller_sets_bypass_the_handler)
{
	struct tep_event *event = add_pair();

	tep_register_event_handler(tep, -1, "test", "pair", say, one);
	CHECK_STR(pair_info(), "one");
	CHECK_WRITES(tep_print_event(tep, &out, pair_record(1, 2), "%s", TEP_PRINT_INFO_RAW), " a=1 b=2");
	event->flags = TEP_EVENT_FL_NOHANDLE;
	CHECK_STR(pair_info(), "a=1 b=2");
	event->flags = TEP_EVENT_FL_PRINTRAW;
	CHECK_STR(pair_info(), " a=1 b=2");
	event->flags = TEP_EVENT_FL_FAILED | TEP_EVENT_FL_NOHANDLE;
	CHECK_STR(pair_info(), "[FAILED TO PARSE] a=1 b=2");
	event->flags = 0;
	CHECK_STR(pair_info(), "one");
}

TEST(a_handler_may_be_stored_directly)
{
	struct tep_event *event = add_pair();

	CHECK_STR(pair_info(), "a=1 b=2");
	event->handler = say;
	event->context = two;
	CHECK_STR(pair_info(), "two");
}

TEST(a_handler_runs_for_a_failed_event)
{
	tep_register_event_handler(tep, -1, "test", "pair", say, one);
	CHECK(add_event("test", "pair", PAIR_ID, PAIR_FIELDS, "\"%d\", ) (")->flags & TEP_EVENT_FL_FAILED);
	CHECK_STR(pair_info(), "one");
}

TEST(the_newest_pending_handler_wins_and_is_used_up)
{
	char name[] = "pair";

	CHECK_INT(tep_register_event_handler(tep, -1, "test", name, say, one), TEP_REGISTER_SUCCESS);
	CHECK_INT(tep_register_event_handler(tep, -1, NULL, name, say, two), TEP_REGISTER_SUCCESS);
	name[0] = 'x';
	CHECK(add_pair()->context == two);
	CHECK(add_event("test", "pair", 11, PAIR_FIELDS, "\"\"")->context == one);
	CHECK(!add_event("test", "pair", 12, PAIR_FIELDS, "\"\"")->handler);
}

TEST(every_given_key_must_match)
{
	tep_register_event_handler(tep, 11, "test", "pair", say, one);
	tep_register_event_handler(tep, -1, "other", "pair", say, one);
	tep_register_event_handler(tep, PAIR_ID, "test", "other", say, one);
	CHECK(!add_pair()->handler);
	CHECK_INT(tep_register_event_handler(tep, PAIR_ID, "other", NULL, say, one), TEP_REGISTER_SUCCESS);
	CHECK_INT(tep_register_event_handler(tep, PAIR_ID, NULL, "other", say, one), TEP_REGISTER_SUCCESS);
	CHECK_STR(pair_info(), "a=1 b=2");
}

TEST(unregistering_needs_the_same_function_and_context)
{
	struct tep_event *event = add_pair();

	tep_register_event_handler(tep, -1, "test", "pair", say, one);
	CHECK_INT(tep_unregister_event_handler(tep, -1, "test", "pair", say, two), -1);
	CHECK_INT(tep_unregister_event_handler(tep, -1, "test", "pair", say, one), 0);
	CHECK(!event->handler && !event->context);
	CHECK_INT(tep_unregister_event_handler(tep, -1, "test", "pair", say, one), -1);
	CHECK_STR(pair_info(), "a=1 b=2");
}

TEST(a_pending_handler_can_be_unregistered)
{
	tep_register_event_handler(tep, -1, "test", "pair", say, one);
	CHECK_INT(tep_unregister_event_handler(tep, -1, "test", "other", say, one), -1);
	CHECK_INT(tep_unregister_event_handler(tep, -1, "test", "pair", say, one), 0);
	CHECK(!add_pair()->handler);
}

/* Does at once what the sched_switch and function plugins, trace-cmd and rasdaemon do. */
static int reenter(struct trace_seq *s, struct tep_record *record, struct tep_event *event, void *filter)
{
	unsigned int start = s->len;

	trace_seq_printf(s, "%s", "newcomer");
	CHECK_INT(s->len, start + 8);
	CHECK_INT(tep_register_comm(event->tep, s->buffer + start, 77), 0);
	CHECK_INT(tep_filter_match(filter, record), TEP_ERRNO__FILTER_MATCH);
	add_rich("\" inner=%d \", REC->i");
	tep_print_event(event->tep, s, rich_record(), "%s", TEP_PRINT_INFO);
	CHECK_INT(tep_unregister_event_handler(event->tep, event->id, NULL, NULL, reenter, filter), 0);
	return 1;
}

TEST(a_handler_may_call_the_library)
{
	struct tep_event_filter *filter = tep_filter_alloc(tep);

	add_pair();
	tep_filter_add_filter_str(filter, "pair: a == 1");
	tep_register_event_handler(tep, PAIR_ID, NULL, NULL, reenter, filter);
	CHECK_STR(pair_info(), "newcomer inner=-5 a=1 b=2");
	CHECK_STR(tep_data_comm_from_pid(tep, 77), "newcomer");
	CHECK_STR(pair_info(), "a=1 b=2");
	tep_filter_free(filter);
}

static int flood(struct trace_seq *s, struct tep_record *record __maybe_unused,
		 struct tep_event *event __maybe_unused, void *context __maybe_unused)
{
	return trace_seq_printf(s, "%20000s", "|");
}

TEST(a_handler_may_move_the_buffer)
{
	add_pair();
	tep_register_event_handler(tep, PAIR_ID, NULL, NULL, flood, NULL);
	for (int call = 0; call < 2; call++) {
		trace_seq_destroy(&out);
		trace_seq_init(&out);
		tep_print_event(tep, &out, pair_record(1, 2), "<%s>%d", TEP_PRINT_INFO, TEP_PRINT_CPU);
		CHECK_STR(take_output() + 20000, "|a=1 b=2>2");
	}
}

static unsigned long long sum(struct trace_seq *s, unsigned long long *args)
{
	trace_seq_printf(s, "%llx+%llx", args[0], args[1]);
	return args[0] + args[1];
}

static unsigned long long quote(struct trace_seq *s, unsigned long long *args)
{
	return trace_seq_printf(s, "<%s>", (const char *)(uintptr_t)args[0]);
}

static unsigned long long first_byte(struct trace_seq *s __maybe_unused, unsigned long long *args)
{
	return *(const unsigned char *)(uintptr_t)args[0];
}

static unsigned long long seven(struct trace_seq *s __maybe_unused, unsigned long long *args __maybe_unused)
{
	return 7;
}

static void register_functions(void)
{
	renew_handle();
	CHECK_INT(tep_register_print_function(tep, sum, TEP_FUNC_ARG_LONG, "sum", TEP_FUNC_ARG_INT,
					      TEP_FUNC_ARG_LONG, TEP_FUNC_ARG_VOID), 0);
	CHECK_INT(tep_register_print_function(tep, quote, TEP_FUNC_ARG_STRING, "quote",
					      TEP_FUNC_ARG_STRING, TEP_FUNC_ARG_VOID), 0);
	CHECK_INT(tep_register_print_function(tep, first_byte, TEP_FUNC_ARG_INT, "first_byte",
					      TEP_FUNC_ARG_PTR, TEP_FUNC_ARG_VOID), 0);
	CHECK_INT(tep_register_print_function(tep, seven, TEP_FUNC_ARG_INT, "seven", TEP_FUNC_ARG_VOID), 0);
}

static const char *with_functions(const char *print)
{
	register_functions();
	add_rich(print);
	return info(rich_record());
}

#define CALLS(want, ...) CHECK_STR(with_functions(#__VA_ARGS__), want)

TEST(a_print_function_writes_text_or_returns_a_number)
{
	CALLS("[5+ffffffff81000110]", "[%s]", sum(REC->flags, REC->ip));
	CALLS("[7]", "[%d]", sum(REC->flags, 2));
	CALLS("[12]", "[%d]", sum(sum(1, 2), 3) * 2);
	/* 1.9.0 drops the width and precision. */
	CALLS(is_ours() ? "[     1+2][1+2     ][1+]" : "[1+2][1+2][1+2]",
	      "[%8s][%-8s][%.2s]", sum(1, 2), sum(1, 2), sum(1, 2));
}

TEST(a_print_function_takes_strings_and_pointers)
{
	CALLS("<bash> <sda1> <lit>", "%s %s %s", quote(REC->comm), quote(__get_str(name)), quote("lit"));
	CALLS("<A|C>", "%s", quote(__print_flags(REC->flags, "|", { 1, "A" }, { 4, "C" })));
	CALLS("7", "%d", first_byte(__get_dynamic_array(list)));
}

TEST(a_print_function_may_take_nothing)
{
	CALLS("7", "%d", seven());
}

TEST(a_call_with_other_arguments_never_reaches_the_function)
{
	CHECK(!strchr(with_functions("\"%s\", sum(1)"), '+'));
	CHECK(!strchr(with_functions("\"%s\", sum(1, 2, 3)"), '+'));
}

TEST(an_unregistered_name)
{
	struct tep_event *event = add_event("test", "pair", PAIR_ID, PAIR_FIELDS, "\"%s\", sum(REC->a, REC->b)");

	CHECK_INT(!!(event->flags & TEP_EVENT_FL_FAILED), !is_ours());
	CHECK_STR(pair_info(), is_ours() ? "sum(1, 2)" : "[FAILED TO PARSE] a=1 b=2");
}

TEST(a_print_function_can_be_replaced_and_removed)
{
	register_functions();
	CHECK_INT(tep_register_print_function(tep, seven, TEP_FUNC_ARG_INT, "sum", TEP_FUNC_ARG_INT,
					      TEP_FUNC_ARG_VOID), 0);
	add_rich("\"%d\", sum(1)");
	CHECK_STR(info(rich_record()), "7");
	CHECK_INT(tep_unregister_print_function(tep, sum, "sum"), -1);
	CHECK_INT(tep_unregister_print_function(tep, seven, "none"), -1);
	CHECK_INT(tep_unregister_print_function(tep, seven, "sum"), 0);
	CHECK_INT(tep_unregister_print_function(tep, seven, "sum"), -1);
}

/* Its plugin may be unloaded by then. */
TEST_OURS(a_removed_print_function_is_not_called_again)
{
	CALLS("1+2", "%s", sum(1, 2));
	tep_unregister_print_function(tep, sum, "sum");
	CHECK_STR(info(rich_record()), "sum(1, 2)");
}

TEST(a_bad_argument_type_is_refused)
{
	CHECK_INT(tep_register_print_function(tep, sum, TEP_FUNC_ARG_INT, "bad", TEP_FUNC_ARG_MAX_TYPES,
					      TEP_FUNC_ARG_VOID), TEP_ERRNO__INVALID_ARG_TYPE);
	CHECK_INT(tep_unregister_print_function(tep, sum, "bad"), -1);
}

static unsigned long long print_pair(struct trace_seq *s, unsigned long long *args)
{
	tep_print_event(tep, s, pair_record(args[0], 0), "%s", TEP_PRINT_INFO);
	trace_seq_printf(s, "%9000s", "");
	s->len -= 9000;
	return 0;
}

TEST(a_print_function_may_call_the_library_and_move_the_buffer)
{
	tep_register_print_function(tep, print_pair, TEP_FUNC_ARG_STRING, "print_pair", TEP_FUNC_ARG_INT,
				    TEP_FUNC_ARG_VOID);
	add_pair();
	add_rich("\"(%s) %d\", print_pair(REC->flags), REC->i");
	CHECK_STR(info(rich_record()), "(a=5 b=0) -5");
}

static unsigned long long grow_the_line(struct trace_seq *s, unsigned long long *args)
{
	(void)s;
	trace_seq_printf(&out, "%900000s", "");
	out.len -= 900000;
	return args[0];
}

TEST_OURS(a_print_function_in_a_number_may_move_the_buffer_too)
{
	tep_register_print_function(tep, grow_the_line, TEP_FUNC_ARG_INT, "grow", TEP_FUNC_ARG_INT,
				    TEP_FUNC_ARG_VOID);
	add_rich("\"n=%d u=%u\", grow(REC->flags) - 9, grow(REC->flags) + 1");
	CHECK_STR(info(rich_record()), "n=-4 u=6");
}
