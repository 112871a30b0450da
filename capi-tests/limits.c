/* Input that asks for too much is refused by name, within a cap on memory, CPU time and stack. */
#include <pthread.h>
#include <sys/resource.h>

#include "sample.h"

#define MEMORY_CAP (512 << 20)
#define CPU_SECONDS 10
/* What musl gives a thread. Frames are larger on some machines, and the promise is measured on this one. */
#ifdef __x86_64__
#define STACK_BYTES (128 << 10)
#else
#define STACK_BYTES (512 << 10)
#endif

#define TOO_WIDE "<width over the limit of 32768>"
#define TOO_COMPLEX "<expression over the limit on nesting or work>"

static void *call(void *body)
{
	((void (*)(void))body)();
	return NULL;
}

static void run_capped(void (*body)(void))
{
	pthread_attr_t small_stack;
	pthread_t thread;

	if (!is_slow()) {
		REQUIRE(!setrlimit(RLIMIT_AS, &(struct rlimit){ MEMORY_CAP, MEMORY_CAP }));
		REQUIRE(!setrlimit(RLIMIT_CPU, &(struct rlimit){ CPU_SECONDS, CPU_SECONDS }));
	}
	tep_set_loglevel(TEP_LOG_WARNING);
	pthread_attr_init(&small_stack);
	pthread_attr_setstacksize(&small_stack, STACK_BYTES);
	REQUIRE(!pthread_create(&thread, &small_stack, call, body));
	pthread_join(thread, NULL);
	pthread_attr_destroy(&small_stack);
}

#define CAPPED_TEST(name)          \
	static void name(void);    \
	TEST_OURS(name)            \
	{                          \
		run_capped(name);  \
	}                          \
	static void name(void)

/* `head`, `open` `depth` times, `middle`, and `close` `depth` times. The caller frees it. */
static char *nested(const char *head, const char *open, const char *middle, const char *close, int depth)
{
	trace_seq_puts(&out, head);
	for (int i = 0; i < depth; i++)
		trace_seq_puts(&out, open);
	trace_seq_puts(&out, middle);
	for (int i = 0; i < depth; i++)
		trace_seq_puts(&out, close);
	return strdup(take_output());
}

/* Frees `print`. The library's warnings are left in captured_err. */
static const char *print_pair(char *print)
{
	const char *text;

	renew_handle();
	CAPTURE(add_event("test", "pair", PAIR_ID, PAIR_FIELDS, print); text = info(pair_record(1, 2)));
	free(print);
	return text;
}

/* Each is worth 1 at any even depth. */
static const char *const shapes[][2] = {
	{ "(", ")" }, { "!", "" }, { "- ", "" }, { "(int)", "" }, { "", " * REC->a" },
	{ "REC->a ? ", " : 0" }, { "!REC->a ? 0 : ", "" }, { "({ ", "; })" }, { "__builtin_expect(", ", 0)" },
};

CAPPED_TEST(nesting_below_the_limit_is_computed)
{
	for (size_t i = 0; i < COUNT(shapes); i++)
		check_str(__FILE__, __LINE__, shapes[i][0],
			  print_pair(nested("\"%d\", ", shapes[i][0], "REC->a", shapes[i][1], 60)), "1");
}

CAPPED_TEST(nesting_at_any_depth_is_computed_or_refused_by_name)
{
	static const int depths[] = { 84, 126, 250, 254, 256, 258, 1000, 40000 };

	for (size_t i = 0; i < COUNT(shapes); i++) {
		for (size_t d = 0; d < COUNT(depths); d++) {
			const char *text = print_pair(nested("\"%d\", ", shapes[i][0], "REC->a", shapes[i][1], depths[d]));

			if (depths[d] < 1000 && (!strcmp(text, "1") || !strcmp(text, TOO_COMPLEX)))
				continue;
			CHECK_STR(text, "[FAILED TO PARSE] a=1 b=2");
			CHECK_HAS(captured_err, "nest");
		}
	}
}

/* Each construct that the parser, the compiler or printing enters by recursion, up to its own limit. */
CAPPED_TEST(the_deepest_nesting_of_each_construct_fits_the_stack)
{
	static const char *const forms[][5] = {
		{ "", "REC->a + (", "1", ")", "" }, { "", "REC->a && (", "1", ")", "" }, { "", "(", "1", " ? 1 : 0)", "" },
		{ "", "REC->b ? ", "\"x\"", " : \"y\"", "" }, { "", "f(", "REC->a", ")", "" },
		{ "", "__builtin_f(", "REC->a", ")", "" }, { "", "__builtin_bswap32(", "REC->a", ")", "" },
		{ "", "str_yes_no(", "REC->a", ")", "" }, { "", "nvme_trace_disk_name(", "\"x\"", ")", "" },
		{ "", "__print_hex(\"x\", ", "REC->a", ")", "" }, { "", "__print_symbolic(", "REC->a", ", {1, \"x\"})", "" },
		{ "", "__print_flags(1, \"\", {", "1", ", \"x\"})", "" }, { "", "trace_seq_printf(p, \"%*s\", ", "1", ", \"\")", "" },
		{ "", "\"\\1\\1\"[", "REC->a", "]", "" }, { "", "*&", "REC->a", "", "" }, { "", "", "REC->a", ".m", "" },
		{ "", "sizeof(", "1", ")", "" }, { "", "(typeof(", "1", "))1", "" }, { "", "_Generic(1, int: ", "1", ")", "" },
		{ "", "(int[]){", "1", "}[0]", "" }, { "f(", "{", "1", "}", ")" }, { "", "({ int v = ", "REC->a", "; v; })", "" },
		{ "({ ", "if (REC->a) ", "1;", "", " 1; })" }, { "({ ", "switch (REC->a) { case 1: ", "1;", "}", " 1; })" },
		{ "({ int v; ", "v = ", "REC->a", "", "; })" },
		/* Variables make deep values from flat text. */
		{ "({ int v = REC->a; ", "v = v * 3 + 1; ", "v;", "", " })" },
		{ "({ char *s = \"x\"; ", "s = REC->a ? s : \"y\"; ", "s;", "", " })" },
		{ "({ char *s = \"x\"; ", "s = nvme_trace_disk_name(s); ", "s;", "", " })" },
	};

	for (size_t i = 0; i < COUNT(forms); i++) {
		int computed = 1, refused = 2000;

		/* Halving ends with the deepest form that is accepted. */
		while (refused - computed > 1) {
			int depth = (computed + refused) / 2;
			char *head = nested("\"%s\", ", forms[i][0], "", "", 1);
			char *body = nested(head, forms[i][1], forms[i][2], forms[i][3], depth);
			const char *text = print_pair(nested(body, "", forms[i][4], "", 0));

			*(strstr(text, "[FAILED") || strstr(text, TOO_COMPLEX) ? &refused : &computed) = depth;
			free(body);
			free(head);
		}
		check_true(__FILE__, __LINE__, forms[i][1], computed >= 20 && refused < 2000);
	}
}

CAPPED_TEST(a_chain_of_operators_may_be_as_long_as_the_limit)
{
	CHECK_STR(print_pair(nested("\"%d\", ", "REC->a | ", "REC->b", "", 255)), "3");
	CHECK_STR(print_pair(nested("\"%s\", ", "REC->a == 7 ? \"no\" : ", "\"last\"", "", 254)), "last");
}

CAPPED_TEST(calls_indexes_and_tables_count_as_nesting)
{
	static const char *const others[][2] = {
		{ "f(", ")" }, { "REC->a[", "]" }, { "__print_symbolic(", ", {1, \"x\"})" }, { "sizeof(", ")" },
		{ "__print_flags(1, \"\", {", ", \"x\"})" }, { "({ if (1) ", "; 1; })" }, { "{", "}" },
	};

	for (size_t i = 0; i < COUNT(others); i++)
		CHECK_STR(print_pair(nested("\"%d\", ", others[i][0], "1", others[i][1], 20000)),
			  "[FAILED TO PARSE] a=1 b=2");
}

CAPPED_TEST(a_format_of_megabytes_is_refused_by_name)
{
	CHECK_STR(print_pair(nested("\"", "%d", "\"", ", REC->a", 200000)), "[FAILED TO PARSE] a=1 b=2");
	CHECK_HAS(captured_err, "limit");
}

CAPPED_TEST(variables_cannot_multiply_the_work)
{
	const char *text = print_pair(nested("\"%d\", ({ int x = REC->a; ", "x = x + x - REC->a; ", "x; })", "", 100));

	CHECK_STR(text, TOO_COMPLEX);
}

CAPPED_TEST(widths_are_bounded)
{
	static const char *const formats[] = {
		"\"%2000000000d\", REC->a", "\"%.2000000000d\", REC->a", "\"%99999999999999999999s\", \"x\"",
		"\"%*d\", 2000000000 * REC->a, REC->a", "\"%*s\", -2147483647 - REC->a, \"x\"",
	};

	CHECK_INT(strlen(print_pair(strdup("\"%4096d\", REC->a"))), 4096);
	for (size_t i = 0; i < COUNT(formats); i++)
		check_str(__FILE__, __LINE__, formats[i], print_pair(strdup(formats[i])),
			  TOO_WIDE);
}

CAPPED_TEST(widths_of_the_columns_are_bounded)
{
	/* Hidden from the compiler, which would warn of the size. */
	const char *volatile format = "%2000000000d %.2000000000d %2000000000s %s";

	add_pair();
	tep_print_event(tep, &out, pair_record(1, 2), format, TEP_PRINT_PID, TEP_PRINT_CPU, TEP_PRINT_COMM,
			TEP_PRINT_INFO);
	CHECK_STR(take_output(), TOO_WIDE " " TOO_WIDE " " TOO_WIDE " a=1 b=2");
}

CAPPED_TEST(the_text_of_one_record_is_bounded)
{
	const char *text = print_pair(nested("\"", "%30000d", "\"", ", REC->a", 50000));

	CHECK(strlen(text) < 5 << 20);
	CHECK_HAS(text, "<text over the limit on length>");
}

CAPPED_TEST(one_conversion_cannot_multiply_its_text)
{
	char *head = nested("\"%s\", __print_flags(REC->a, \"", "x", "\"", "", 300000);
	char *entries = nested(head, ", {0, \"x\"}", ")", "", 30000);
	const char *text = print_pair(entries);

	CHECK(strlen(text) < 5 << 20);
	CHECK_HAS(text, "<text over the limit on length>");
	free(head);
}

CAPPED_TEST(text_that_a_precision_cuts_counts_too)
{
	char *print = nested("\"", "%.0s", "\"", ", __print_hex(REC->all, 60000)", 20000);

	add_event("test", "pair", PAIR_ID, FIELD("u8 all[60000]", 0, 60000, 0), print);
	CHECK_HAS(info(new_record(PAIR_ID, 60000)), "<text over the limit on length>");
	free(print);
}

CAPPED_TEST(overlapping_raw_fields_are_bounded)
{
	char *fields = nested("", FIELD("u32 all[15000]", 0, 60000, 0), "", "", 3000);
	struct tep_event *event = add_event("test", "pair", PAIR_ID, fields, "\"\"");

	tep_record_print_fields(&out, new_record(PAIR_ID, 60000), event);
	CHECK(out.len < 5 << 20);
	CHECK_HAS(take_output(), "<text over the limit on length>");
	free(fields);
}

CAPPED_TEST(long_flat_input_is_no_problem)
{
	CHECK_STR(print_pair(nested("\"%s\", __print_symbolic(REC->a", ", {0, \"no\"}", ", {1, \"yes\"})", "", 50000)), "yes");
	CHECK_INT(strlen(print_pair(nested("\"", "%d", "\"", ", REC->a", 50000))), 50000);
}

CAPPED_TEST(filters_at_any_depth_match_or_are_refused_by_name)
{
	static const char *const forms[][3] = {
		{ "(", "a == 1", ")" }, { "!(", "a == 1", ")" }, { "", "a == 1", " && b == 2" },
		{ "b == 2 && (", "a == 1", ")" }, { "(", "a", " + 1)" },
	};
	static const int depths[] = { 50, 250, 1000, 100000 };
	struct tep_event_filter *filter = tep_filter_alloc(tep);
	char message[TEP_FILTER_ERROR_BUFSZ];

	add_pair();
	for (size_t i = 0; i < COUNT(forms); i++) {
		for (size_t d = 0; d < COUNT(depths); d++) {
			char *rule = nested("pair: ", forms[i][0], forms[i][1], forms[i][2], depths[d]);
			int error = tep_filter_add_filter_str(filter, rule);

			free(rule);
			if (!error) {
				CHECK_INT(tep_filter_match(filter, pair_record(1, 2)), FILTER_MATCH);
				free(tep_filter_make_string(filter, PAIR_ID));
				continue;
			}
			CHECK(depths[d] > 50);
			CHECK_INT(tep_filter_strerror(filter, error, message, sizeof(message)), 0);
			CHECK_HAS(message, "nest");
		}
	}
	tep_filter_free(filter);
}

CAPPED_TEST(variables_cannot_multiply_a_long_constant)
{
	static const char *const uses[][3] = {
		{ "", "trace_seq_puts(p, s);", "" },
		{ "", "trace_seq_printf(p, \"%s\", s);", "" },
		{ "", "trace_seq_printf(p, \"%.1s\", s);", "" },
		{ "", "trace_seq_printf(p, s);", "" },
		{ "", "__print_flags(REC->a, s);", "" },
		{ "", "__print_hex_dump(s,0,16,1,s,1,0);", "" },
		{ "__print_symbolic(REC->a", ", {1, s}", ");" },
	};
	char *constant = nested("\"%d\", ({ const char *s = \"", "0123456789", "\"; ", "", 40000);

	for (size_t i = 0; i < COUNT(uses); i++) {
		char *head = nested(constant, uses[i][0], "", "", 1);
		char *body = nested(head, uses[i][1], uses[i][2], "", 15000);

		check_str(__FILE__, __LINE__, uses[i][1], print_pair(nested(body, "", "REC->a; })", "", 0)), TOO_COMPLEX);
		free(body);
		free(head);
	}
	free(constant);
}

/* A helper whose arguments do not suit it is compiled a second time, as an unknown one. */
CAPPED_TEST(retries_cannot_multiply_a_long_token)
{
	static const char *const tokens[][3] = {
		{ "\"", "x", "\"" }, { "", "x", "" }, { "0", "0", "" }, { "REC->", "x", "" },
		{ "REC->a.", "x", "" }, { "", "x", "()" }, { "(struct ", "x", " *)0" }, { "(", "x", ")1" },
	};

	for (size_t i = 0; i < COUNT(tokens); i++) {
		char *token = nested(tokens[i][0], tokens[i][1], tokens[i][2], "", 800000);
		char *operand = nested("(", token, ", REC->a)", "", 1);

		CHECK_HAS(print_pair(nested("\"%s\", ", "__builtin_strlen(", operand, ")", 40)), TOO_COMPLEX);
		free(operand);
		free(token);
	}
}
