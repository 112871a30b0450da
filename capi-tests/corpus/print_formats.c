/*
 * Parses, prints, filters and frees every format of a kernel on a thread with a small stack.
 *
 * usage: print_formats STACK_KIB LONG_SIZE little|big FORMATS [BTF]
 *
 * FORMATS holds a system's name and a format, each ended by a NUL, for every event. The output has a
 * line "SYSTEM/NAME <tab> VALUE <tab> TEXT" for each made-up record, in which every number is VALUE.
 * The last line is "stack <tab> BYTES", the most stack that was used.
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <event-parse.h>

enum { RECORD_SIZE = 1 << 16, DYNAMIC_SIZE = 32, GUARD_SIZE = 1 << 20, UNTOUCHED = 0xa5 };

static const int values[] = { 0, 1, 2, 3, 8, 100 };
static struct {
	int long_size;
	bool is_big;
	char *formats, *btf;
	size_t formats_size, btf_size;
} kernel;
static unsigned char data[RECORD_SIZE];
static sigjmp_buf after_crash;

static void die(const char *what)
{
	perror(what);
	exit(2);
}

static char *read_whole(const char *path, size_t *size)
{
	FILE *file = fopen(path, "rb");
	char *bytes;

	if (!file || fseek(file, 0, SEEK_END))
		die(path);
	*size = ftell(file);
	rewind(file);
	bytes = malloc(*size);
	if (!bytes || fread(bytes, 1, *size, file) != *size)
		die(path);
	fclose(file);
	return bytes;
}

static void put_number(int offset, int size, unsigned long long value)
{
	for (int i = 0; i < size && i < 8 && offset + size <= RECORD_SIZE; i++)
		data[offset + (kernel.is_big ? size - 1 - i : i)] = value >> 8 * i;
}

/* Returns the record's size. */
static int make_record(struct tep_event *event, int value)
{
	struct tep_format_field *field;
	int end = 16;

	for (field = event->format.fields; field; field = field->next)
		if (field->offset + field->size > end)
			end = field->offset + field->size;
	/* Room for a last array of size 0, and for helpers that take VALUE as a length. */
	end += DYNAMIC_SIZE;
	memset(data, 0, sizeof(data) / 8);
	put_number(0, 2, event->id);
	for (field = event->format.fields; field; field = field->next) {
		int offset = field->offset, size = field->size ? field->size : DYNAMIC_SIZE;

		if (field->flags & TEP_FIELD_IS_DYNAMIC) {
			int base = field->flags & TEP_FIELD_IS_RELATIVE ? offset + size : 0;

			put_number(offset, size > 4 ? 4 : size, DYNAMIC_SIZE << 16 | (end - base));
			offset = end;
			size = DYNAMIC_SIZE;
			end += size;
		}
		if (field->flags & TEP_FIELD_IS_STRING)
			snprintf((char *)data + offset, size, "text");
		else if (!(field->flags & TEP_FIELD_IS_ARRAY))
			put_number(offset, size, value);
		else if (field->elementsize)
			for (int at = 0; at + (int)field->elementsize <= size; at += field->elementsize)
				put_number(offset + at, field->elementsize, value);
	}
	return end + 1024;
}

static void print_text(struct tep_event *event, struct tep_record *record, int value, struct trace_seq *text)
{
	tep_print_event(event->tep, text, record, "%16s-%-5d [%03d] %s %6.1000d: %s: %s", TEP_PRINT_COMM, TEP_PRINT_PID,
			TEP_PRINT_CPU, TEP_PRINT_LATENCY, TEP_PRINT_TIME, TEP_PRINT_NAME, TEP_PRINT_INFO_RAW);
	trace_seq_reset(text);
	tep_print_event(event->tep, text, record, "%s", TEP_PRINT_INFO);
	printf("%s/%s\t%d\t", event->system, event->name, value);
	for (unsigned int at = 0; at < text->len && text->buffer[at]; at++)
		putchar(text->buffer[at] == '\n' ? ' ' : text->buffer[at]);
	putchar('\n');
}

/* libtraceevent 1.9.0 divides by fields, and reads as far as they say, without a check. */
static void on_crash(int signal)
{
	siglongjmp(after_crash, signal);
}

static void print_record(struct tep_event *event, struct tep_record *record, int value)
{
	static struct trace_seq text;

	trace_seq_init(&text);
	/* An overflow of the stack leaves no room for the handler, and still ends the program. */
	signal(SIGFPE, on_crash);
	signal(SIGSEGV, on_crash);
	if (sigsetjmp(after_crash, 1)) {
		printf("%s/%s\t%d\t[CRASHED]\n", event->system, event->name, value);
	} else {
		print_text(event, record, value, &text);
	}
	signal(SIGFPE, SIG_DFL);
	signal(SIGSEGV, SIG_DFL);
	trace_seq_destroy(&text);
}

static void filter_record(struct tep_event *event, struct tep_record *record)
{
	struct tep_format_field *field = event->format.fields;
	struct tep_event_filter *filter = tep_filter_alloc(event->tep);
	char *rule;

	if (asprintf(&rule, "%s: common_pid > 1 || %s =~ \"t[a-z]\\+t\"", event->name, field ? field->name : "COMM") < 0)
		die("asprintf");
	if (!tep_filter_add_filter_str(filter, rule)) {
		tep_filter_match(filter, record);
		free(tep_filter_make_string(filter, event->id));
	}
	free(rule);
	tep_filter_free(filter);
}

static void *use_formats(void *unused)
{
	struct tep_handle *tep = tep_alloc();

	tep_set_long_size(tep, kernel.long_size);
	tep_set_file_bigendian(tep, kernel.is_big ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	if (kernel.btf && tep_load_btf(tep, kernel.btf, kernel.btf_size))
		die("tep_load_btf");
	for (char *system = kernel.formats, *format; system < kernel.formats + kernel.formats_size;
	     system = format + strlen(format) + 1) {
		struct tep_record record = { .data = data };
		struct tep_event *event = NULL;

		format = system + strlen(system) + 1;
		if (tep_parse_format(tep, &event, format, strlen(format), system) || !event) {
			printf("%s/%.*s\t0\t[REFUSED]\n", system, (int)strcspn(format + 6, "\n"), format + 6);
			continue;
		}
		for (size_t i = 0; i < sizeof(values) / sizeof(*values); i++) {
			record.size = make_record(event, values[i]);
			print_record(event, &record, values[i]);
		}
		filter_record(event, &record);
	}
	tep_free(tep);
	return unused;
}

int main(int argc, char **argv)
{
	size_t size, untouched = 0;
	pthread_attr_t attributes;
	unsigned char *stack;
	pthread_t thread;

	if (argc != 5 && argc != 6) {
		fputs("usage: print_formats STACK_KIB LONG_SIZE little|big FORMATS [BTF]\n", stderr);
		return 2;
	}
	size = atol(argv[1]) << 10;
	kernel.long_size = atoi(argv[2]);
	kernel.is_big = !strcmp(argv[3], "big");
	kernel.formats = read_whole(argv[4], &kernel.formats_size);
	if (argc == 6)
		kernel.btf = read_whole(argv[5], &kernel.btf_size);

	/* The guard is wider than any frame, so an overflow cannot step over it. */
	stack = mmap(NULL, GUARD_SIZE + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (stack == MAP_FAILED || mprotect(stack += GUARD_SIZE, size, PROT_READ | PROT_WRITE))
		die("mmap");
	memset(stack, UNTOUCHED, size);
	if (pthread_attr_init(&attributes) || pthread_attr_setstack(&attributes, stack, size) ||
	    pthread_create(&thread, &attributes, use_formats, NULL) || pthread_join(thread, NULL))
		die("pthread");
	while (stack[untouched] == UNTOUCHED)
		untouched++;
	printf("stack\t%zu\n", size - untouched);
	return 0;
}
