/* The filter language: what matches, how it is written back, and what is refused. */
#include "sample.h"

/* "hit", "miss" or an error for the rich record; then the text of the filter. */
static const char *outcome(const char *expression)
{
	struct tep_event_filter *filter;
	char *rule, *text, error[256];
	int result;

	renew_handle();
	add_sample_tables();
	add_rich("\"\"");
	REQUIRE(filter = tep_filter_alloc(tep));
	REQUIRE(asprintf(&rule, "rich:%s", expression) > 0);
	result = tep_filter_add_filter_str(filter, rule);
	if (result) {
		tep_strerror(tep, result, error, sizeof(error));
		trace_seq_printf(&out, "refused: %s", error);
	} else {
		result = tep_filter_match(filter, rich_record());
		tep_strerror(tep, result, error, sizeof(error));
		text = tep_filter_make_string(filter, RICH_ID);
		trace_seq_printf(&out, "%s: %s", !result ? "hit" : result == FILTER_MISS ? "miss" : error,
				 text ? text : "NULL");
		free(text);
	}
	free(rule);
	tep_filter_free(filter);
	return take_output();
}

#define GIVES(expression, want) CHECK_STR(outcome(expression), want)

TEST(comparisons)
{
	GIVES("port==8080", "hit: port == 8080");
	GIVES(" port != 8080 ", "miss: port != 8080");
	GIVES("port > 8080", "miss: port > 8080");
	GIVES("port >= 0x1f90", "hit: port >= 8080");
	GIVES("port < 010", "miss: port < 8");
	GIVES("port <= 8080", "hit: port <= 8080");
	GIVES("common_pid == 1234", "hit: common_pid == 1234");
	GIVES("ip == 0xffffffff81000110", "hit: ip == -2130706160");
}

TEST(signed_fields)
{
	GIVES("i == 0xfffffffffffffffb", "hit: i == -5");
	GIVES("i == 0xfffffffb", is_ours() ? "hit: i == 4294967291" : "miss: i == 4294967291");
	/* 1.9.0 compares as unsigned. */
	GIVES("s > 5", is_ours() ? "miss: s > 5" : "hit: s > 5");
}

TEST(arithmetic)
{
	GIVES("flags & 4", "hit: flags & 4");
	GIVES("flags & 2", "miss: flags & 2");
	GIVES("flags - 5", "miss: flags - 5");
}

TEST(and_and_or_have_one_precedence)
{
	GIVES("b == 200 && port == 1", "miss: (b == 200) && (port == 1)");
	GIVES("b == 1 || port == 8080", "hit: (b == 1) || (port == 8080)");
	GIVES("b == 200 || b == 1 && port == 1", "miss: ((b == 200) || (b == 1)) && (port == 1)");
	GIVES("b == 200 || (b == 1 && port == 1)", "hit: (b == 200) || ((b == 1) && (port == 1))");
	GIVES("!(b == 200)", "miss: !(b == 200)");
	GIVES("((b == 200))", "hit: b == 200");
	GIVES("!(b == 1) && !(port == 1 || flags == 1)", "hit: (!(b == 1)) && (!((port == 1) || (flags == 1)))");
}

TEST(strings_compare_exactly)
{
	GIVES("comm == \"bash\"", "hit: comm == \"bash\"");
	GIVES("comm == \"BASH\"", "miss: comm == \"BASH\"");
	GIVES("comm == \"bas\"", "miss: comm == \"bas\"");
	GIVES("comm != 'bash'", "miss: comm != \"bash\"");
	GIVES("name == \"sda1\"", "hit: name == \"sda1\"");
	GIVES("rel == \"near\"", "hit: rel == \"near\"");
}

TEST(patterns_are_basic_unanchored_and_blind_to_case)
{
	GIVES("comm =~ \"AS\"", "hit: comm =~ \"AS\"");
	GIVES("comm =~ \"^as\"", "miss: comm =~ \"^as\"");
	GIVES("comm !~ \"^b.*h$\"", "miss: comm !~ \"^b.*h$\"");
	GIVES("name =~ \"sd[a-c][[:digit:]]\"", "hit: name =~ \"sd[a-c][[:digit:]]\"");
	GIVES("comm =~ \"zsh|bash\"", "miss: comm =~ \"zsh|bash\"");
	GIVES("comm =~ \"zsh\\|bash\"", "hit: comm =~ \"zsh\\|bash\"");
	GIVES("comm =~ \"ba+sh\"", "miss: comm =~ \"ba+sh\"");
}

TEST(a_number_tested_as_a_string_is_its_function_or_hex)
{
	GIVES("ip == \"alpha\"", "hit: ip == \"alpha\"");
	GIVES("ip =~ \"^bet\"", "miss: ip =~ \"^bet\"");
	GIVES("ptr == \"0xffff888012345678\"", "hit: ptr == \"0xffff888012345678\"");
	GIVES("port == \"0x1f90\"", "hit: port == \"0x1f90\"");
}

TEST(pseudo_fields)
{
	GIVES("CPU == 2", "hit: CPU == 2");
	GIVES("CPU > 2", "miss: CPU > 2");
	GIVES("COMM == \"worker\"", "hit: COMM == \"worker\"");
	GIVES("COMM =~ \"^init\"", "miss: COMM =~ \"^init\"");
}

TEST(an_unknown_field_is_false)
{
	GIVES("nothing == 1", "miss: FALSE");
	GIVES("nothing == 1 || b == 200", "hit: b == 200");
	GIVES("nothing == 1 && b == 200", "miss: FALSE");
	GIVES("!(nothing == 1)", "hit: TRUE");
}

TEST(refusals)
{
	GIVES("flags & 4 == 4", "refused: syntax error");
	GIVES("flags", "refused: syntax error");
	GIVES("(b == 200", "refused: unbalanced number of parenthesis");
	GIVES("b == 200)", "refused: unbalanced number of parenthesis");
	GIVES("&& b == 1", "refused: syntax error");
	CHECK_HAS(outcome("b == 1, b == 2"), "refused: ");
	GIVES("b =~ 5", "refused: illegal comparison for integer");
	GIVES("comm > \"a\"", "refused: illegal comparison for string");
	GIVES("comm =~ \"[\"", "refused: regex did not compute");
	GIVES("\"bash\" == comm", "refused: syntax error");
}

static void hits(const char *expression, bool wanted)
{
	const char *want = wanted ? "hit: " : "miss: ";

	check_has(__FILE__, __LINE__, expression, outcome(expression), want);
}

TEST_OURS(negative_numbers)
{
	hits("i == -5", true);
	hits("i == -4", false);
	hits("i < 0", true);
}

/* 1.9.0 silently drops the first test. */
TEST_OURS(two_tests_need_an_operator)
{
	CHECK_HAS(outcome("b == 200 port == 1"), "refused: ");
}

TEST_OURS(division_by_zero_matches_nothing)
{
	CHECK(strncmp(outcome("port / zero"), "hit", 3));
	CHECK(strncmp(outcome("port % 0"), "hit", 3));
}

/* KernelShark saves this text in its configuration. */
TEST(written_filters_parse_back_to_themselves)
{
	static const char *const expressions[] = {
		"b == 200 || b == 1 && port == 1", "!(b == 1) && comm =~ \"^b\"", "flags & 4",
		"CPU == 2 && COMM != \"x\"", "ip == 0xffffffff81000110",
	};

	for (size_t i = 0; i < COUNT(expressions) - !is_ours(); i++) {
		char *first = strdup(outcome(expressions[i]));

		CHECK_STR(outcome(strchr(first, ':') + 1), first);
		free(first);
	}
}
