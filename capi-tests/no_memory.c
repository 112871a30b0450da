/* Allocations fail. Each call gives its right result or its failure value, and can be made again. */
#include <kbuffer.h>
#include <limits.h>
#include <pthread.h>

#include "heap.h"
#include "sample.h"

/* Everything that one use of the library makes. */
static struct tep_handle *handle;
static struct tep_event_filter *filter, *copy;
static struct trace_seq line;

static struct tep_record *rich, *bprint;
static char *rich_format, *kallsyms, *strings, *rule;

static const char bprint_format[] =
	FORMAT("bprint", 6, FIELD("unsigned long ip", 8, 8, 0) FIELD("const char * fmt", 16, 8, 0) FIELD("u32 buf[]", 24, 0, 0),
	       "\"%ps: %s\", (void *)REC->ip, REC->fmt");

/* enum { READY = 5 }; void beta(int count); */
static struct {
	uint16_t magic;
	uint8_t version, flags;
	uint32_t words[22];
	char names[24];
} btf = { 0xeb9f, 1, 0,
	  { 24, 0, 68, 68, 24, 0, 6 << 24 | 1, 4, 1, 5, 7, 1 << 24, 4, 1 << 24 | 32, 0, 13 << 24 | 1, 0, 11, 2, 17, 12 << 24, 3 },
	  "\0READY\0int\0count\0beta" };

static unsigned long long quote(struct trace_seq *s, unsigned long long *args)
{
	return trace_seq_printf(s, "'%s'", (char *)(uintptr_t)args[0]);
}

static int handler(struct trace_seq *s, struct tep_record *record, struct tep_event *event, void *unused __maybe_unused)
{
	tep_print_func_field(s, "%s ", event, "ip", record, 1);
	return 1;
}

/* Whether a status is success. Anything else must be the call's failure value. */
static bool worked(int status, int failure)
{
	CHECK(status == 0 || status == failure);
	return status == 0;
}

#define WORKED(call) worked((call), -1)
#define PARSED(call) worked((call), TEP_ERRNO__MEM_ALLOC_FAILED)

static bool allocate(void)
{
	if ((handle = tep_alloc())) {
		tep_set_long_size(handle, 8);
		tep_set_file_bigendian(handle, TEP_LITTLE_ENDIAN);
	}
	return handle;
}

static bool load_symbols(void)
{
	bool loaded = WORKED(tep_parse_kallsyms(handle, kallsyms));

	CHECK_INT(tep_get_function_count(handle) > 0, loaded);
	/* A lookup needs no memory for its answer. */
	CHECK_STR(tep_find_function(handle, MOD_FUNC + 1), loaded ? "mod_func" : NULL);
	return loaded;
}

static bool load_tables(void)
{
	char modules[] = "mymod 4096 0 - Live 0xffffffffc0000000\n", page[] = FIELD("local_t commit", 8, 8, 1);

	return WORKED(tep_register_function(handle, "late", 0x1000, "late_mod")) &&
	       WORKED(tep_parse_saved_cmdlines(handle, "1 init\n1234 first\n")) &&
	       WORKED(tep_override_comm(handle, "worker", SAMPLE_PID)) &&
	       WORKED(tep_parse_printk_formats(handle, strings)) &&
	       WORKED(tep_register_print_string(handle, "n=%d", 0x100)) &&
	       WORKED(tep_load_modules(handle, modules, strlen(modules))) &&
	       WORKED(tep_parse_last_boot_info(handle, "ffffffff81000000 [kernel]\nffffffffc0000000 mymod\n")) &&
	       WORKED(tep_parse_header_page(handle, page, strlen(page), 8)) &&
	       WORKED(tep_load_btf(handle, &btf, sizeof(btf))) &&
	       WORKED(tep_add_plugin_path(handle, "/nonexistent", TEP_PLUGIN_LAST));
}

static bool register_callbacks(void)
{
	return PARSED(tep_register_print_function(handle, quote, TEP_FUNC_ARG_VOID, "quote", TEP_FUNC_ARG_STRING, TEP_FUNC_ARG_VOID)) &&
	       PARSED(tep_register_event_handler(handle, -1, "test", "rich", handler, NULL));
}

static bool parse(const char *format, const char *system)
{
	int before = tep_get_events_count(handle);
	bool added = PARSED(tep_parse_event(handle, format, strlen(format), system));

	CHECK_INT(tep_get_events_count(handle), before + added);
	return added;
}

static bool parse_rich(void)
{
	return parse(rich_format, "test");
}

static bool parse_bprint(void)
{
	return parse(bprint_format, "ftrace");
}

/* Text that is not the wanted one must say that something is missing. */
static bool prints(const char *wanted)
{
	bool right = !strcmp(line.buffer, wanted);

	if (!right && !strstr(line.buffer, "<out of memory>") && !strchr(line.buffer, '?'))
		CHECK_STR(line.buffer, wanted);
	trace_seq_reset(&line);
	return right;
}

static bool print_rich_line(void)
{
	tep_print_event(handle, &line, rich, "%s-%d %s: %s", TEP_PRINT_COMM, TEP_PRINT_PID, TEP_PRINT_NAME, TEP_PRINT_INFO);
	return prints("worker-1234 rich: alpha/0x10 alpha+0x10 'sda1' hello ready");
}

static bool print_others(void)
{
	tep_print_event(handle, &line, bprint, "%s", TEP_PRINT_INFO);
	if (!prints("beta: n=7"))
		return false;
	tep_record_print_selected_fields(&line, rich, tep_find_event(handle, RICH_ID), 0x11);
	return prints(" i=-5 comm=bash") && tep_btf_list_args(handle, &line, "beta") == 1 && prints("int count");
}

static bool make_filters(void)
{
	return (filter || (filter = tep_filter_alloc(handle))) && (copy || (copy = tep_filter_alloc(handle))) &&
	       PARSED(tep_filter_add_filter_str(filter, rule)) && WORKED(tep_filter_copy(copy, filter));
}

static bool use_filters(void)
{
	char *text = tep_filter_make_string(copy, RICH_ID);

	if (text)
		CHECK_HAS(text, "comm =~ \"^b.*sh\"");
	free(text);
	return text && PARSED(tep_filter_match(copy, rich)) && tep_filter_compare(filter, copy);
}

static bool list(void)
{
	struct tep_event **lent = tep_list_events(handle, TEP_EVENT_SORT_NAME), **own = tep_list_events_copy(handle, TEP_EVENT_SORT_ID);
	struct tep_format_field **fields = tep_event_fields(tep_find_event(handle, RICH_ID));
	struct kbuffer *reader = tep_kbuffer(handle);
	bool all = lent && own && fields && reader && tep_data_pid_from_comm(handle, "init", NULL);

	if (all)
		CHECK(lent[0]->id == 6 && !lent[2] && own[1]->id == RICH_ID && !strcmp(fields[1]->name, "u"));
	free(own);
	free(fields);
	kbuffer_free(reader);
	return all;
}

static bool (*const steps[])(void) = {
	allocate, load_symbols, load_tables, register_callbacks, parse_rich, parse_bprint,
	print_rich_line, print_others, make_filters, use_filters, list,
};

static void release(void)
{
	tep_filter_free(copy);
	tep_free(handle);
	tep_filter_free(filter);
	handle = NULL;
	filter = copy = NULL;
}

/* Returns how many allocations a whole use takes. A step that fails is made again with memory. */
static long use_library(long first, long last, bool recover)
{
	long heap_before = heap_bytes, used;

	fail_allocations(first, last);
	for (size_t i = 0; i < COUNT(steps); i++) {
		if (steps[i]())
			continue;
		REQUIRE(first >= 0 && allocations > first);
		if (!recover)
			break;
		allow_allocations();
		REQUIRE(steps[i]());
	}
	release();
	used = allocations;
	allow_allocations();
	CHECK_INT(heap_bytes, heap_before);
	return used;
}

/* `count` copies of `part` between two texts. */
static char *repeated(const char *start, const char *part, int count, const char *end)
{
	char *text = malloc(strlen(start) + count * strlen(part) + strlen(end) + 1), *at = stpcpy(text, start);

	while (count--)
		at = stpcpy(at, part);
	strcpy(at, end);
	return text;
}

/* Each input has `padding` more entries. At most `most_runs` of the allocations are failed. */
static void check_whole_use(int padding, long most_runs)
{
	char *print = repeated("\"%pS %s %s %s\", REC->ip, quote(__get_str(name)), REC->str, __print_symbolic(REC->flags, ",
			       "{1,\"\"},", padding, "{READY, \"ready\"})");
	long total;

	REQUIRE(asprintf(&rich_format, "name: rich\nID: %d\nformat:\n" COMMON_FIELDS "\n%s\nprint fmt: %s\n", RICH_ID, rich_fields, print) > 0);
	kallsyms = repeated(sample_kallsyms, "ffffffff81000400 t filler\n", 10 * padding, "");
	strings = repeated("0xffffffff82000000 : \"hello\"\n0x200 : \"", "%d", padding, "\"\n");
	rule = repeated("rich: ", "i==1||", padding / 10, "COMM == \"worker\" && comm =~ \"^b.*sh\"");
	rich = rich_record();
	bprint = new_record(6, 28);
	put_number(bprint, 8, 8, BETA);
	put_number(bprint, 16, 8, 0x100);
	put_number(bprint, 24, 4, 7);
	trace_seq_init(&line);

	total = use_library(-1, -1, false);
	REQUIRE(total > 100);
	for (long n = 0; n < total; n += 1 + total / most_runs) {
		use_library(n, LONG_MAX, false);
		use_library(n, LONG_MAX, true);
		use_library(n, n, true);
	}
	trace_seq_destroy(&line);
	free(print), free(rich_format), free(kallsyms), free(strings), free(rule);
}

TEST_OURS(every_allocation_of_a_whole_use_fails_in_turn)
{
	check_whole_use(0, is_slow() ? 20 : LONG_MAX);
}

/* Each of these inputs takes more memory than the library's reserve has. */
TEST_OURS(allocations_fail_while_large_inputs_are_read)
{
	check_whole_use(is_slow() ? 1000 : 30000, is_slow() ? 3 : 40);
}

TEST_OURS(a_pattern_for_the_c_library_fails_and_never_misses)
{
	const char *text = "rich: comm =~ \"^b[a-z]sh\"";
	int result = -1;

	rich = rich_record();
	add_rich("\"\"");
	filter = tep_filter_alloc(tep);
	fail_allocations(0, LONG_MAX);
	CHECK_INT(tep_filter_add_filter_str(filter, text), TEP_ERRNO__MEM_ALLOC_FAILED);
	allow_allocations();
	CHECK_INT(tep_filter_add_filter_str(filter, text), 0);
	for (long n = 0; result != FILTER_MATCH; n++) {
		fail_allocations(n, LONG_MAX);
		result = tep_filter_match(filter, rich);
		allow_allocations();
		REQUIRE(result == FILTER_MATCH || result == TEP_ERRNO__MEM_ALLOC_FAILED);
	}
	tep_filter_free(filter);
}

TEST_OURS(a_sequence_that_cannot_grow_says_so)
{
	fail_allocations(0, LONG_MAX);
	CHECK_INT(trace_seq_printf(&out, "%3000d", 1), 3000);
	CHECK_INT(trace_seq_printf(&out, "%3000d", 1), 0);
	CHECK_INT(out.state, TRACE_SEQ__MEM_ALLOC_FAILED);
	trace_seq_init(&line);
	CHECK_INT(trace_seq_puts(&line, "text"), 0);
	trace_seq_destroy(&line);
	allow_allocations();
}

TEST_OURS(options_are_set_and_listed_or_fail)
{
	static struct tep_plugin_option table[] = { { .name = "text", .value = "" }, { .name = "switch" }, { 0 } };
	bool done = false;
	long n;

	for (n = 0; !done; n++) {
		char **names = INVALID_PLUGIN_LIST_OPTION;

		fail_allocations(n, LONG_MAX);
		if (WORKED(tep_plugin_add_options("test", table)) && WORKED(tep_plugin_add_option("text", "new"))) {
			CHECK_STR(table[0].value, "new");
			names = tep_plugin_list_options();
		}
		if ((done = names != INVALID_PLUGIN_LIST_OPTION))
			CHECK_STR(names[1], "test:switch");
		tep_plugin_free_options_list(names);
		tep_plugin_remove_options(table);
		allow_allocations();
	}
	CHECK(n > 5);
}

TEST_OURS(plugins_load_as_far_as_memory_goes)
{
	struct tep_plugin_list *all = tep_load_plugins(tep);
	long total = 0;

	REQUIRE(all);
	for (long n = -1; n < total; n += is_slow() ? 20 : 1) {
		REQUIRE(allocate());
		fail_allocations(n, n < 0 ? -1 : LONG_MAX);
		tep_unload_plugins(tep_load_plugins(handle), handle);
		release();
		total = n < 0 ? allocations : total;
		allow_allocations();
	}
	CHECK(total > 20);
	tep_unload_plugins(all, tep);
}

static pthread_barrier_t all_ready;

static void *print_in_vain(void *own)
{
	pthread_barrier_wait(&all_ready);
	for (int round = 0; round < (is_slow() ? 20 : 5000); round++) {
		trace_seq_reset(own);
		tep_print_event(tep, own, rich, "%s", TEP_PRINT_INFO);
		CHECK_STR(((struct trace_seq *)own)->buffer, "<out of memory>");
	}
	return NULL;
}

TEST_OURS(threads_share_the_reserve)
{
	struct trace_seq own[4];
	pthread_t threads[COUNT(own)];

	rich = rich_record();
	add_rich("\"%d %s\", REC->i, __print_flags(REC->flags, \"|\", {1, \"A\"}, {4, \"C\"})");
	pthread_barrier_init(&all_ready, NULL, COUNT(own) + 1);
	for (size_t i = 0; i < COUNT(own); i++) {
		trace_seq_init(&own[i]);
		REQUIRE(!pthread_create(&threads[i], NULL, print_in_vain, &own[i]));
	}
	fail_allocations(0, LONG_MAX);
	pthread_barrier_wait(&all_ready);
	for (size_t i = 0; i < COUNT(own); i++) {
		pthread_join(threads[i], NULL);
		trace_seq_destroy(&own[i]);
	}
	allow_allocations();
	CHECK_STR(info(rich), "-5 A|C");
}
