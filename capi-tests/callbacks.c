/* Callbacks that change the handle, or the filter, which the call around them is using. */
#include <event-utils.h>

#include "sample.h"

static void (*meddle)(void);
static struct tep_event_filter *filter;

static void meddle_once(void)
{
	void (*change)(void) = meddle;

	meddle = NULL;
	if (change)
		change();
}

static char *resolver(void *priv __maybe_unused, unsigned long long *address, char **module __maybe_unused)
{
	if (*address != BETA)
		meddle_once();
	return "func";
}

static unsigned long long twice(struct trace_seq *s __maybe_unused, unsigned long long *args)
{
	meddle_once();
	return 2 * args[0];
}

int tep_vprint(const char *name __maybe_unused, enum tep_loglevel level __maybe_unused, bool print_err __maybe_unused,
	       const char *fmt __maybe_unused, va_list ap __maybe_unused)
{
	meddle_once();
	return 0;
}

/* Replaces the string at 0x100, and makes every table move. */
static void grow_tables(void)
{
	char name[16];

	for (int i = 0; i < 300; i++) {
		sprintf(name, "e%d", i);
		tep_register_print_string(tep, "another", 0x100 + 16 * i);
		tep_register_function(tep, name, 0x100 + 16 * i, NULL);
		add_event("more", name, 1000 + i, PAIR_FIELDS, "\"\"");
	}
}

/* Discards the running program, and has its event compiled again. */
static void recompile(void)
{
	struct trace_seq s;

	trace_seq_init(&s);
	for (int size = 4; size <= 8; size += 4) {
		tep_set_long_size(tep, size);
		tep_print_event(tep, &s, rich_record(), "%s", TEP_PRINT_INFO);
	}
	trace_seq_destroy(&s);
}

static void remove_twice(void)
{
	CHECK_INT(tep_unregister_print_function(tep, twice, "twice"), 0);
	tep_register_print_function(tep, twice, TEP_FUNC_ARG_INT, "other", TEP_FUNC_ARG_INT, TEP_FUNC_ARG_VOID);
}

static void reset_filter(void)
{
	tep_filter_reset(filter);
}

TEST_OURS(a_resolver_replaces_the_format_of_a_bprint_record)
{
	struct tep_record *record = new_record(6, 32);

	add_event("ftrace", "bprint", 6,
		  FIELD("unsigned long ip", 8, 8, 0) FIELD("const char * fmt", 16, 8, 0) FIELD("u32 buf[]", 24, 0, 0),
		  "\"%ps: %s\", (void *)REC->ip, REC->fmt");
	put_number(record, 8, 8, BETA);
	put_number(record, 16, 8, 0x100);
	put_number(record, 24, 8, ALPHA);
	tep_register_print_string(tep, "called %ps and then the tail", 0x100);
	tep_set_function_resolver(tep, resolver, NULL);
	meddle = grow_tables;
	CHECK_STR(info(record), "func: called func and then the tail");
	CHECK_STR(info(record), "func: another");
}

TEST_OURS(a_resolver_discards_the_running_program)
{
	struct tep_event *event = add_rich("\"%ps and then %s\", REC->ip, REC->comm");

	tep_set_function_resolver(tep, resolver, NULL);
	meddle = recompile;
	CHECK_STR(info(rich_record()), "func and then bash");
	meddle = recompile;
	tep_record_print_fields(&out, rich_record(), event);
	CHECK(!meddle);
	CHECK_HAS(take_output(), " ip=func ptr=0xffff888012345678 comm=bash ");
}

TEST_OURS(a_print_function_discards_the_running_program)
{
	tep_register_print_function(tep, twice, TEP_FUNC_ARG_INT, "twice", TEP_FUNC_ARG_INT, TEP_FUNC_ARG_VOID);
	add_rich("\"%d and then %d\", twice(REC->b), twice(REC->c)");
	meddle = recompile;
	CHECK_STR(info(rich_record()), "400 and then 130");
	meddle = remove_twice;
	CHECK_STR(info(rich_record()), "400 and then ?");
}

TEST_OURS(a_resolver_removes_the_rule_that_is_being_tested)
{
	add_rich("\"\"");
	filter = tep_filter_alloc(tep);
	tep_set_function_resolver(tep, resolver, NULL);
	CHECK_INT(tep_filter_add_filter_str(filter, "rich: ip == \"func\" && comm == \"bash\""), 0);
	meddle = reset_filter;
	CHECK_INT(tep_filter_match(filter, rich_record()), FILTER_MATCH);
	CHECK_INT(tep_filter_match(filter, rich_record()), FILTER_NONE);
	tep_filter_free(filter);
}

TEST_OURS(a_logger_adds_events_while_one_is_parsed)
{
	tep_set_loglevel(TEP_LOG_WARNING);
	meddle = grow_tables;
	CHECK_STR(add_event("test", "failed", 1, PAIR_FIELDS, "\"%d\", ) (")->name, "failed");
	CHECK_INT(tep_get_events_count(tep), 301);
}

static int handler(struct trace_seq *s __maybe_unused, struct tep_record *record __maybe_unused,
		   struct tep_event *event __maybe_unused, void *context __maybe_unused)
{
	return 0;
}

/* A module that is loaded again has its formats parsed again, under new ids. */
TEST_OURS(a_handler_is_removed_from_whichever_twin_has_it)
{
	struct tep_event *first;

	tep_register_event_handler(tep, -1, "test", "pair", handler, NULL);
	first = add_pair();
	add_event("test", "pair", PAIR_ID + 1, PAIR_FIELDS, "\"\"");
	add_event("test", "other", PAIR_ID, PAIR_FIELDS, "\"\"");
	tep_find_event(tep, PAIR_ID + 1);
	CHECK_INT(tep_unregister_event_handler(tep, -1, "test", "pair", handler, NULL), 0);
	CHECK(!first->handler);

	first->handler = handler;
	CHECK_INT(tep_unregister_event_handler(tep, PAIR_ID, NULL, NULL, handler, NULL), 0);
	CHECK(!first->handler);
}
