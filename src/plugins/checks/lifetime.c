/*
 * Loads the plugins into overlapping handles, prints from several threads, and unloads them.
 * Run under Valgrind, it also shows that nothing leaks and nothing is used after it is freed.
 *
 * usage: lifetime LIB_FOLDER
 *
 * The library is opened with RTLD_LOCAL, so the plugins load only if they name it themselves.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#include <event-parse.h>

#define CALL(name, ...) ((__typeof__(name) *)dlsym(library, #name))(__VA_ARGS__)
#define CHECK(holds) \
	((holds) ? (void)0 : (fprintf(stderr, "lifetime.c:%d: %s\n", __LINE__, #holds), exit(1)))

enum { THREADS = 4, ROUNDS = 200, FUNCTION_SIZE = 0x100 };

static const char format[] = "name: function\nID: 1\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
	"\tfield:u32 ip;\toffset:4;\tsize:4;\tsigned:0;\n"
	"\tfield:u32 parent_ip;\toffset:8;\tsize:4;\tsigned:0;\n\n"
	"print fmt: \"plain\"\n";

struct call {
	uint16_t type, unused;
	uint32_t ip, parent_ip;
};

struct trace {
	struct tep_handle *tep;
	struct tep_plugin_list *plugins;
	struct tep_event *event;
};

struct worker {
	pthread_t thread;
	struct trace *trace;
	int cpu;
};

static void *library;

static struct trace open_trace(void)
{
	static char *names[] = { "outer", "middle", "inner", "end" };
	struct trace trace = { .tep = CALL(tep_alloc) };

	trace.plugins = CALL(tep_load_plugins, trace.tep);
	CALL(tep_set_file_bigendian, trace.tep, tep_is_bigendian());
	for (int i = 0; i < 4; i++)
		CALL(tep_register_function, trace.tep, names[i], (i + 1) * FUNCTION_SIZE, NULL);
	CHECK(!CALL(tep_parse_format, trace.tep, &trace.event, format, strlen(format), "ftrace"));
	return trace;
}

/* Prints the call that function number `caller` makes to the next one. */
static void expect(struct trace *trace, int cpu, int caller, bool directly, const char *text)
{
	struct call call = { 1, 0, (caller + 2) * FUNCTION_SIZE, (caller + 1) * FUNCTION_SIZE };
	struct tep_record record = { .data = &call, .size = sizeof(call), .cpu = cpu };
	struct trace_seq seq;

	CALL(trace_seq_init, &seq);
	/* As rtla does, with a context that is not the plugin's. */
	if (directly)
		trace->event->handler(&seq, &record, trace->event, &call);
	else
		CALL(tep_print_event, trace->tep, &seq, &record, "%s", TEP_PRINT_INFO);
	CHECK(!strcmp(seq.buffer, text));
	CALL(trace_seq_destroy, &seq);
}

static void *print_calls(void *argument)
{
	struct worker *worker = argument;

	for (int round = 0; round < ROUNDS; round++) {
		/* Each round reaches a new CPU, so that the stacks grow while others use them. */
		int cpu = round * THREADS + worker->cpu;

		expect(worker->trace, cpu, 0, false, "middle");
		expect(worker->trace, cpu, 1, round & 1, "   inner");
	}
	return NULL;
}

static void close_trace(struct trace *trace)
{
	CALL(tep_unload_plugins, trace->plugins, trace->tep);
	expect(trace, 0, 0, false, "plain");
	CALL(tep_free, trace->tep);
}

int main(int argc, char **argv)
{
	char path[4096];

	CHECK(argc == 2);
	unsetenv("TRACEEVENT_PLUGIN_DIR");
	unsetenv("HOME");
	snprintf(path, sizeof(path), "%s/libtraceevent.so.1", argv[1]);
	library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	CHECK(library);
	for (int cycle = 0; cycle < 2; cycle++) {
		struct trace first = open_trace(), second = open_trace();
		struct worker workers[THREADS];

		expect(&first, 0, 0, false, "middle");
		expect(&second, 0, 1, false, "inner");
		close_trace(&second);
		second = open_trace();
		close_trace(&first);
		for (int i = 0; i < THREADS; i++) {
			workers[i] = (struct worker){ .trace = &second, .cpu = i };
			CHECK(!pthread_create(&workers[i].thread, NULL, print_calls, &workers[i]));
		}
		for (int i = 0; i < THREADS; i++)
			pthread_join(workers[i].thread, NULL);
		close_trace(&second);
	}
	return 0;
}
