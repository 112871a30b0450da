/* Parsing formats: results, and the events and fields that callers then read. */
#include "sample.h"

static int parse(const char *format)
{
	return tep_parse_event(tep, format, strlen(format), "test");
}

static bool has_failed(const struct tep_event *event)
{
	return event->flags & TEP_EVENT_FL_FAILED;
}

/* "type|name|arraylen|elementsize|flags" of the field that a declaration gives. */
static const char *declared(const char *declaration, int size, int is_signed)
{
	static const char *const flags[] = { "array", "pointer", "signed", "string", "dynamic",
					     "long", "flag", "symbolic", "relative" };
	const struct tep_format_field *field;
	char line[256];

	snprintf(line, sizeof(line), "\tfield:%s;\toffset:8;\tsize:%d;\tsigned:%d;\n", declaration,
		 size, is_signed);
	REQUIRE(field = add_event("test", "one", 1, line, "\"\"")->format.fields);
	CHECK_INT(field->size, size);
	trace_seq_printf(&out, "%s|%s|%u|%u|", field->type, field->name, field->arraylen,
			 field->elementsize);
	for (size_t bit = 0; bit < COUNT(flags); bit++)
		if (field->flags >> bit & 1)
			trace_seq_printf(&out, " %s", flags[bit]);
	return take_output();
}

TEST(an_event_shows_its_format)
{
	struct tep_event *event = add_pair();
	struct tep_format_field *a = event->format.fields;

	CHECK(event->tep == tep);
	CHECK_STR(event->name, "pair");
	CHECK_STR(event->system, "test");
	CHECK_INT(event->id, PAIR_ID);
	CHECK_INT(event->flags, 0);
	CHECK(!event->handler && !event->context);
	CHECK_INT(event->format.nr_common, 4);
	CHECK_INT(event->format.nr_fields, 2);
	CHECK_STR(event->format.common_fields->name, "common_type");
	CHECK(event->format.common_fields->event == event);
	CHECK(!event->format.common_fields->next->next->next->next);
	CHECK_STR(event->print_fmt.format, "a=%d b=%d");
	CHECK(a->event == event);
	CHECK(a->alias == a->name);
	CHECK_INT(a->offset, 8);
	CHECK_STR(a->next->name, "b");
	CHECK_INT(a->next->offset, 12);
	CHECK(!a->next->next);
}

TEST(scalar_declarations)
{
	CHECK_STR(declared("int x", 4, 1), "int|x|0|4| signed");
	CHECK_STR(declared("pid_t x", 4, 1), "pid_t|x|0|4| signed");
	CHECK_STR(declared("char x", 1, 0), "char|x|0|1|");
	CHECK_STR(declared("unsigned   long x", 8, 0), "unsigned long|x|0|8| long");
	CHECK_STR(declared("long long x", 8, 1), "long long|x|0|8| signed long");
	CHECK_STR(declared("enum state x", 4, 0), "enum state|x|0|4|");
	CHECK_STR(declared("struct timespec64 x", 16, 0), "struct timespec64|x|0|16|");
	CHECK_STR(declared("const char * x", 8, 0), "const char *|x|0|8| pointer");
	CHECK_STR(declared("const char *x", 8, 0), "const char *|x|0|8| pointer");
	CHECK_STR(declared("unsigned long * x", 8, 0), "unsigned long *|x|0|8| pointer long");
	CHECK_STR(declared("char * * x", 8, 0), "char * *|x|0|8| pointer");
	CHECK_STR(declared("const char *const * x", 8, 0), "const char * const *|x|0|8| pointer");
	CHECK_STR(declared("const char __attribute__((user)) * x", 8, 0), "const char __attribute__((user)) *|x|0|8| pointer");
}

TEST(array_declarations)
{
	CHECK_STR(declared("char x[16]", 16, 1), "char[16]|x|16|1| array signed string");
	CHECK_STR(declared("u8 x[4]", 4, 0), "u8[4]|x|4|1| array string");
	CHECK_STR(declared("__s8 x[4]", 4, 1), "__s8[4]|x|4|1| array signed string");
	CHECK_STR(declared("u32 x[3]", 12, 0), "u32[3]|x|3|4| array");
	CHECK_STR(declared("unsigned long x[6]", 48, 0), "unsigned long[6]|x|6|8| array long");
	CHECK_STR(declared("void * x[2]", 16, 0), "void *[2]|x|2|8| array pointer");
	CHECK_STR(declared("char x[]", 0, 1), "char[]|x|0|1| array signed string");
	CHECK_STR(declared("unsigned long x[]", 0, 0), "unsigned long[]|x|0|8| array long");
	CHECK_STR(declared("u32 x[]", 0, 0), "u32[]|x|0|0| array");
	CHECK_STR(declared("char x[TASK_COMM_LEN]", 16, 0), "char[TASK_COMM_LEN]|x|0|1| array string");
	CHECK_STR(declared("u8 x[0x10]", 16, 0), "u8[0x10]|x|16|1| array string");
}

TEST(array_lengths_that_are_expressions)
{
	CHECK_HAS(declared("char x[30 + 2]", 32, 0), "char[30+2]|x|");
	CHECK_HAS(declared("__u8 x[sizeof(struct in6_addr)]", 16, 0), "__u8[sizeof(struct in6_addr)]|x|");
}

TEST(dynamic_declarations)
{
	CHECK_STR(declared("__data_loc char[] x", 4, 1), "__data_loc char[]|x|0|1| array signed string dynamic");
	CHECK_STR(declared("__data_loc u8[] x", 4, 0), "__data_loc u8[]|x|0|1| array string dynamic");
	CHECK_STR(declared("__data_loc u16[] x", 4, 0), "__data_loc u16[]|x|0|2| array dynamic");
	CHECK_STR(declared("__data_loc s64[] x", 4, 1), "__data_loc s64[]|x|0|8| array signed dynamic");
	CHECK_STR(declared("__data_loc int[] x", 4, 1), "__data_loc int[]|x|0|0| array signed dynamic");
	CHECK_STR(declared("__data_loc unsigned long[] x", 4, 0), "__data_loc unsigned long[]|x|0|0| array dynamic long");
	CHECK_STR(declared("__data_loc struct page[] x", 4, 0), "__data_loc struct page[]|x|0|0| array dynamic");
	CHECK_STR(declared("__data_loc cpumask_t x", 4, 0), "__data_loc cpumask_t|x|0|0| dynamic");
	CHECK_STR(declared("__rel_loc char[] x", 4, 0), "__rel_loc char[]|x|0|1| array string dynamic relative");
	CHECK_STR(declared("__rel_loc u32[] x", 4, 0), "__rel_loc u32[]|x|0|4| array dynamic relative");
}

TEST(old_kernels_state_no_signedness)
{
	struct tep_event *event = add_event("test", "old", 1, "\tfield:int x;\toffset:8;\tsize:4;\n",
					    "\"%d\", REC->x");

	CHECK_INT(event->format.fields->flags, 0);
	CHECK(!has_failed(event));
}

TEST(an_event_may_have_no_fields)
{
	struct tep_event *event = add_event("test", "bare", 1, "", "\"nothing\"");

	CHECK_INT(event->format.nr_fields, 0);
	CHECK(!event->format.fields && !event->print_fmt.args);
	CHECK_STR(info(new_record(1, 8)), "nothing");
}

TEST(ftrace_events_are_flagged)
{
	CHECK_INT(add_event("ftrace", "wakeup", 3, PAIR_FIELDS, "\"%d\", REC->a")->flags, 1);
	CHECK_INT(add_event("ftrace", "print", 5, PAIR_FIELDS, "\"%d\", REC->a")->flags, 1);
	CHECK_INT(add_event("ftrace", "bprint", 6, PAIR_FIELDS, "\"%d\", REC->a")->flags, 5);
	CHECK_INT(add_event("ftrace", "funcgraph_entry", 7, PAIR_FIELDS, "\"%d\", REC->a")->flags, 1);
	CHECK_INT(add_event("other", "bprint", 8, PAIR_FIELDS, "\"%d\", REC->a")->flags, 0);
}

TEST(helpers_flag_the_first_field_they_name)
{
	struct tep_event *event = add_rich("\"%s %s %d\", __print_flags(REC->flags & REC->u, \"|\", {1, \"A\"}), "
					   "__print_symbolic(REC->b, {1, \"B\"}), REC->port");

	CHECK_INT(tep_find_field(event, "flags")->flags, TEP_FIELD_IS_FLAG);
	CHECK_INT(tep_find_field(event, "u")->flags, 0);
	CHECK_INT(tep_find_field(event, "b")->flags, TEP_FIELD_IS_SYMBOLIC);
	CHECK_INT(tep_find_field(event, "port")->flags, 0);
}

TEST(a_bad_print_format_still_registers_the_event)
{
	CHECK_INT(parse(FORMAT("pair", 10, PAIR_FIELDS, "\"%d\", REC->a +* ) (")), 0);
	REQUIRE(tep_find_event(tep, PAIR_ID));
	CHECK(has_failed(tep_find_event(tep, PAIR_ID)));
	CHECK_STR(info(pair_record(1, -2)), "[FAILED TO PARSE] a=1 b=-2");
}

TEST(a_missing_print_format_still_registers_the_event)
{
	CHECK_INT(parse("name: pair\nID: 10\nformat:\n" COMMON_FIELDS "\n" PAIR_FIELDS "\n"), 0);
	REQUIRE(tep_find_event(tep, PAIR_ID));
	CHECK(has_failed(tep_find_event(tep, PAIR_ID)));
	CHECK_STR(info(pair_record(1, 2)), "[FAILED TO PARSE] a=1 b=2");
}

TEST(a_bad_head_is_refused)
{
	CHECK_INT(parse(""), TEP_ERRNO__MEM_ALLOC_FAILED);
	CHECK_INT(parse("nome: x\nID: 1\n"), TEP_ERRNO__MEM_ALLOC_FAILED);
	CHECK_INT(parse("name: x\n"), TEP_ERRNO__READ_ID_FAILED);
	CHECK_INT(parse("name: x\nId: 1\n"), TEP_ERRNO__READ_ID_FAILED);
	CHECK_INT(parse("name: x\nID: -1\n"), TEP_ERRNO__READ_ID_FAILED);
	CHECK_INT(parse("name: x\nID: 1\nfermat:\n"), TEP_ERRNO__READ_FORMAT_FAILED);
	CHECK_INT(tep_get_events_count(tep), 0);
}

TEST(a_bad_field_list_is_refused)
{
	static const char format[] = FORMAT("x", 1, "\tfield:int a;\tofset:8;\tsize:4;\n", "\"\"");
	struct tep_event stale, *event = &stale;

	CHECK_INT(tep_parse_format(tep, &event, format, strlen(format), "test"),
		  TEP_ERRNO__READ_FORMAT_FAILED);
	CHECK(!event);
	CHECK_INT(tep_get_events_count(tep), 0);
}

TEST(input_is_copied_and_needs_no_terminator)
{
	size_t size = strlen(PAIR_FORMAT);
	char *format = against_guard_page(GUARD_TEXT, PAIR_FORMAT, size);
	char system[] = "test";

	CHECK_INT(tep_parse_event(tep, format, size, system), 0);
	memset(format, 'x', size);
	system[0] = 'x';
	CHECK_STR(tep_find_event(tep, PAIR_ID)->system, "test");
	CHECK_STR(info(pair_record(1, 2)), "a=1 b=2");
}

TEST(a_length_may_count_the_terminator)
{
	CHECK_INT(tep_parse_event(tep, PAIR_FORMAT, sizeof(PAIR_FORMAT), "test"), 0);
	CHECK_STR(info(pair_record(1, 2)), "a=1 b=2");
}

TEST(duplicates_are_accepted)
{
	struct tep_event *first = add_pair(), *second = add_pair();

	CHECK(first != second);
	CHECK_INT(tep_get_events_count(tep), 2);
	CHECK(tep_find_event(tep, PAIR_ID) == first || tep_find_event(tep, PAIR_ID) == second);
}

TEST(the_handle_frees_an_alias_that_a_caller_stored)
{
	struct tep_event *event = add_pair();

	event->format.fields->alias = strdup("renamed");
	CHECK(tep_find_field(event, "a") == event->format.fields);
	CHECK(!tep_find_field(event, "renamed"));
}

TEST(the_long_size_may_be_unknown)
{
	tep_set_long_size(tep, 0);
	add_rich("\"%d %llx\", REC->i, REC->ip");
	CHECK_STR(info(rich_record()), "-5 ffffffff81000110");
}

TEST_OURS(the_long_size_may_come_after_the_format)
{
	tep_set_long_size(tep, 0);
	CHECK(!has_failed(add_rich("\"%d\", sizeof(long)")));
	tep_set_long_size(tep, 4);
	CHECK_STR(info(rich_record()), "4");
	tep_set_long_size(tep, 8);
	CHECK_STR(info(rich_record()), "8");
}
