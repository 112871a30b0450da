/* Times the calls of whichever libtraceevent is loaded, on records held in memory.
 * usage: calls TRACE.DAT
 * Prints the library's path, then a line "name nanoseconds-per-item checksum" for each figure. */
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

#include <event-parse.h>
#include <kbuffer.h>
#include <trace-cmd.h>

enum { MOST_RECORDS = 500000, CALLS = 200000, PASSES = 3, SMALL = 5000 };

static struct tep_record records[MOST_RECORDS];
static int record_count;
static struct tep_handle *trace;
static struct trace_seq seq;

#define COMMON_FIELDS                                                                  \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"         \
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"         \
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n" \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"

typedef unsigned long long checksum;

static checksum take_text(void)
{
	checksum len = seq.len;

	trace_seq_reset(&seq);
	return len;
}

/* The four calls with which trace-cmd prints a line. */
static checksum report_lines(int count)
{
	checksum sum = 0;

	for (struct tep_record *r = records; r < records + count; r++) {
		tep_print_event(trace, &seq, r, "%16s-%-5d [%03d] %s", TEP_PRINT_COMM, TEP_PRINT_PID,
				TEP_PRINT_CPU, TEP_PRINT_LATENCY);
		tep_print_event(trace, &seq, r, " %6.1000d:", TEP_PRINT_TIME);
		tep_print_event(trace, &seq, r, " %s: ", TEP_PRINT_NAME);
		tep_print_event(trace, &seq, r, "%s", TEP_PRINT_INFO);
		sum += take_text();
	}
	return sum;
}

static checksum raw_lines(int count)
{
	checksum sum = 0;

	for (struct tep_record *r = records; r < records + count; r++) {
		tep_print_event(trace, &seq, r, "%s", TEP_PRINT_INFO_RAW);
		sum += take_text();
	}
	return sum;
}

static checksum fields_by_name(int count)
{
	checksum sum = 0, value;
	char name[256];

	for (struct tep_record *r = records; r < records + count; r++) {
		struct tep_event *event = tep_find_event_by_record(trace, r);

		for (struct tep_format_field *f = event ? event->format.fields : NULL; f; f = f->next)
			if (memccpy(name, f->name, 0, sizeof(name)) &&
			    !tep_get_any_field_val(NULL, event, name, r, &value, 0))
				sum += value;
	}
	return sum;
}

static checksum filter_matches(int count)
{
	static struct tep_event_filter *filter;
	checksum hits = 0;

	if (!filter) {
		filter = tep_filter_alloc(trace);
		tep_filter_add_filter_str(filter, ".*: common_pid > 100 && COMM != \"sh\"");
	}
	for (struct tep_record *r = records; r < records + count; r++)
		hits += tep_filter_match(filter, r) == TEP_ERRNO__FILTER_MATCH;
	return hits;
}

static checksum seq_printf(int count)
{
	checksum sum = 0;

	for (int i = 0; i < count; i++) {
		trace_seq_printf(&seq, "%s:%d [%lld] flags=%08x", "kworker/1:2", i, i * 977LL, i);
		sum += take_text();
	}
	return sum;
}

static struct tep_handle *with_symbols(int count)
{
	char *text = malloc(count * 48 + 1), *end = text;
	struct tep_handle *tep = tep_alloc();

	/* 7919 is prime, so this visits each address once, out of order. */
	for (long long i = 0; i < count; i++)
		end += sprintf(end, "%016llx t function_%lld\n", 0x1000 + i * 7919 % count * 64, i);
	tep_parse_kallsyms(tep, text);
	free(text);
	return tep;
}

/* Goes round `different` addresses that lie `step` bytes apart, wrapping at the last symbol. */
static checksum look_up(int count, int different, long long step)
{
	enum { SYMBOLS = 100000 };
	static struct tep_handle *tep;
	checksum sum = 0;

	tep = tep ? tep : with_symbols(SYMBOLS);
	for (int i = 0; i < count; i++)
		sum += strlen(tep_find_function(tep, 0x1008 + i % different * step % ((SYMBOLS - 2) * 64)));
	return sum;
}

static checksum repeated_symbols(int count)
{
	return look_up(count, 2000, 3001);
}

static checksum ascending_symbols(int count)
{
	return look_up(count, count, 31);
}

static checksum scattered_symbols(int count)
{
	return look_up(count, count, 2654435761);
}

static checksum bprint_lines(int count)
{
	static const char format[] = "name: bprint\nID: 6\nformat:\n" COMMON_FIELDS
		"\tfield:unsigned long ip;\toffset:8;\tsize:8;\tsigned:0;\n"
		"\tfield:const char * fmt;\toffset:16;\tsize:8;\tsigned:0;\n"
		"\tfield:u32 buf[];\toffset:24;\tsize:0;\tsigned:0;\n\n"
		"print fmt: \"%ps: %s\", (void *)REC->ip, REC->fmt\n";
	struct {
		unsigned short type, unused[3];
		unsigned long long ip, fmt;
		int numbers[2];
		char text[8];
	} data = { .type = 6, .ip = 0x1100, .fmt = 0x20, .text = "idle" };
	struct tep_record record = { .data = &data, .size = sizeof(data) };
	struct tep_handle *tep = with_symbols(100);
	checksum sum = 0;

	tep_set_long_size(tep, 8);
	tep_parse_event(tep, format, strlen(format), "ftrace");
	tep_register_print_string(tep, "cpu=%d load=%u state=%s", data.fmt);
	for (int i = 0; i < count; i++) {
		data.numbers[1] = i;
		tep_print_event(tep, &seq, &record, "%s", TEP_PRINT_INFO);
		sum += take_text();
	}
	tep_free(tep);
	return sum;
}

static checksum page_walk(int count)
{
	enum { PER_PAGE = 100, WORDS = 8 };
	struct {
		unsigned long long time, commit;
		unsigned int entries[PER_PAGE][1 + WORDS];
	} page = { .commit = sizeof(page.entries) };
	struct kbuffer *kbuf = kbuffer_alloc(KBUFFER_LSIZE_8, tep_is_bigendian() ? KBUFFER_ENDIAN_BIG : KBUFFER_ENDIAN_LITTLE);
	checksum sum = 0, time;

	for (int i = 0; i < PER_PAGE; i++)
		page.entries[i][0] = tep_is_bigendian() ? WORDS << 27 | i : i << 5 | WORDS;
	for (int i = 0; i < count / PER_PAGE; i++) {
		kbuffer_load_subbuffer(kbuf, &page);
		for (void *data = kbuffer_read_event(kbuf, &time); data; data = kbuffer_next_event(kbuf, &time))
			sum += time;
	}
	kbuffer_free(kbuf);
	return sum;
}

/* As the sched_switch plugin does: after the first lookup, and mostly for known tasks. */
static checksum register_comms(int count)
{
	struct tep_handle *tep = tep_alloc();
	checksum sum = tep_is_pid_registered(tep, 1);

	for (int i = 0; i < count; i++)
		sum += tep_register_comm(tep, "task", 1 + i * 7919LL % (count / 10)) == 0;
	tep_free(tep);
	return sum;
}

static checksum load_symbols(int count)
{
	struct tep_handle *tep = with_symbols(count);
	checksum sum = tep_find_function_address(tep, 0x1048);

	tep_free(tep);
	return sum;
}

static checksum parse_formats(int count)
{
	struct tep_handle *tep = tep_alloc();
	char text[1024];
	checksum sum;

	for (int i = 0; i < count; i++) {
		int len = sprintf(text, "name: event_%d\nID: %d\nformat:\n" COMMON_FIELDS
				  "\tfield:int state;\toffset:8;\tsize:4;\tsigned:1;\n\n"
				  "print fmt: \"state=%%s\", __print_symbolic(REC->state, { 0, \"off\" }, { 1, \"on\" })\n",
				  i, count - i);

		tep_parse_event(tep, text, len, "bench");
	}
	sum = tep_get_first_event(tep)->id + tep_get_events_count(tep);
	tep_free(tep);
	return sum;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1e9 + time.tv_nsec;
}

/* The best pass counts: noise only adds time. */
static void measure(const char *name, checksum (*work)(int), int count)
{
	double best = 1e18;
	checksum sum = 0;

	for (int pass = 0; pass < PASSES; pass++) {
		double start = now(), took;

		sum = work(count);
		took = now() - start;
		best = took < best ? took : best;
	}
	printf("%s %.2f %llu\n", name, best / count, sum);
}

static void load_records(struct tracecmd_input *input)
{
	struct tep_record *record;

	trace = tracecmd_get_tep(input);
	for (int cpu = 0; cpu < tep_get_cpus(trace); cpu++) {
		for (int n = 0; n < MOST_RECORDS / tep_get_cpus(trace) && (record = tracecmd_read_data(input, cpu)); n++) {
			records[record_count] = *record;
			records[record_count++].data = memcpy(malloc(record->size), record->data, record->size);
			tracecmd_free_record(record);
		}
	}
}

/* Loads the library's plugins, and keeps only the records that one of them prints. */
static void keep_plugins_records(void)
{
	int kept = 0;

	tep_clear_flag(trace, TEP_DISABLE_PLUGINS | TEP_DISABLE_SYS_PLUGINS);
	tep_load_plugins(trace);
	for (struct tep_record *r = records; r < records + record_count; r++) {
		struct tep_event *event = tep_find_event_by_record(trace, r);

		if (event && event->handler)
			records[kept++] = *r;
	}
	record_count = kept;
}

int main(int argc, char **argv)
{
	struct tracecmd_input *input = argc == 2 ? tracecmd_open(argv[1], TRACECMD_FL_LOAD_NO_PLUGINS) : NULL;
	Dl_info library;

	if (input)
		load_records(input);
	if (!record_count || !dladdr(dlsym(RTLD_DEFAULT, "tep_alloc"), &library)) {
		fputs("usage: calls TRACE.DAT (a readable one, with records)\n", stderr);
		return 2;
	}
	trace_seq_init(&seq);
	puts(library.dli_fname);

	measure("print", report_lines, record_count);
	measure("print-raw", raw_lines, record_count);
	measure("fields", fields_by_name, record_count);
	measure("filter", filter_matches, record_count);
	keep_plugins_records();
	if (record_count)
		measure("print-plugins", report_lines, record_count);
	measure("trace_seq_printf", seq_printf, CALLS);
	measure("bprint", bprint_lines, CALLS);
	measure("lookup-repeated", repeated_symbols, CALLS);
	measure("lookup-ascending", ascending_symbols, CALLS);
	measure("lookup-scattered", scattered_symbols, CALLS);
	measure("kbuffer", page_walk, 10 * CALLS);
	measure("formats", parse_formats, SMALL);
	measure("formats-x10", parse_formats, 10 * SMALL);
	measure("symbols", load_symbols, 10 * SMALL);
	measure("symbols-x10", load_symbols, 100 * SMALL);
	measure("comms", register_comms, 10 * SMALL);
	measure("comms-x10", register_comms, 100 * SMALL);
	return 0;
}
