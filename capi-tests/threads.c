/* One handle shared by threads, and threads that are cancelled inside the library. */
#include <event-utils.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sample.h"

#define THREADS 4

static pthread_barrier_t all_ready;
static struct tep_event_filter *filter;
static struct tep_record *rich, *renamed, *bprint, *pairs[64];

static void run_threads(void *(*body)(void *))
{
	pthread_t threads[THREADS];

	pthread_barrier_init(&all_ready, NULL, THREADS);
	for (intptr_t i = 0; i < THREADS; i++)
		REQUIRE(!pthread_create(&threads[i], NULL, body, (void *)i));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_destroy(&all_ready);
}

static const char *printed(struct trace_seq *s, struct tep_record *record, const char *selector)
{
	trace_seq_reset(s);
	tep_print_event(tep, s, record, "%s", selector);
	return s->buffer;
}

/* Registers a comm as the sched_switch plugin does, then filters and prints from inside the call. */
static int name_task(struct trace_seq *s, struct tep_record *record, struct tep_event *event, void *unused __maybe_unused)
{
	unsigned long long pid;
	char name[32];

	CHECK_INT(tep_get_field_val(s, event, "a", record, &pid, 1), 0);
	snprintf(name, sizeof(name), "task%llu", pid);
	tep_register_comm(event->tep, name, pid);
	CHECK_STR(tep_data_comm_from_pid(event->tep, pid), name);
	CHECK_INT(tep_filter_match(filter, rich), FILTER_MATCH);
	tep_print_event(event->tep, s, rich, "%s ", TEP_PRINT_NAME);
	return 1;
}

static void *search_and_print(void *number)
{
	struct trace_seq s;
	char wanted[32];

	trace_seq_init(&s);
	pthread_barrier_wait(&all_ready);
	for (size_t step = 0; step < COUNT(pairs); step++) {
		int i = (step + 7 * (intptr_t)number) % COUNT(pairs);
		const char *comm = tep_data_comm_from_pid(tep, 2000 + i);

		tep_ref(tep);
		/* As rasdaemon does before each record. */
		tep_set_file_bigendian(tep, TEP_LITTLE_ENDIAN);
		snprintf(wanted, sizeof(wanted), "renamed%d", i);
		CHECK_INT(tep_override_comm(tep, wanted, 9), 0);
		tep_print_event(tep, &s, renamed, "%s", TEP_PRINT_COMM);
		CHECK(tep_list_events(tep, TEP_EVENT_SORT_ID));
		CHECK(!strcmp(comm, "<...>") || atoi(comm + 4) == 2000 + i);
		snprintf(wanted, sizeof(wanted), "rich a=%d b=0", 2000 + i);
		CHECK_STR(printed(&s, pairs[i], TEP_PRINT_INFO), wanted);
		CHECK_STR(printed(&s, rich, TEP_PRINT_INFO), "alpha+0x10 sda1 hello A|C");
		CHECK_HAS(printed(&s, rich, TEP_PRINT_INFO_RAW), " ip4=ARRAY[c0, a8, 01, 07] ");
		CHECK_STR(printed(&s, rich, TEP_PRINT_LATENCY), ".....");
		trace_seq_reset(&s);
		tep_print_event(tep, &s, rich, step % 2 ? "%s-%d" : "%8s-%d", TEP_PRINT_COMM, TEP_PRINT_PID);
		CHECK_STR(s.buffer, step % 2 ? "worker-1234" : "  worker-1234");
		CHECK_STR(printed(&s, bprint, TEP_PRINT_INFO), "beta: n=7");
		CHECK_INT(tep_filter_match(filter, pairs[i]), i % 2 ? FILTER_MATCH : FILTER_MISS);
		CHECK_INT(tep_find_event_by_name(tep, NULL, step % 2 ? "pair" : "rich")->id, step % 2 ? PAIR_ID : RICH_ID);
		CHECK_INT(tep_get_event(tep, 1)->id, PAIR_ID);
		CHECK_STR(tep_find_function(tep, MOD_FUNC + step), "mod_func");
		CHECK_INT(tep_cmdline_pid(tep, tep_data_pid_from_comm(tep, "init", NULL)), 1);
		tep_unref(tep);
		sched_yield();
	}
	trace_seq_destroy(&s);
	return NULL;
}

/* Each round has a new handle, so that the threads also race for what is built on first use. */
TEST_OURS(threads_look_up_filter_and_print_while_handlers_register_comms)
{
	rich = rich_record();
	renamed = rich_record();
	put_number(renamed, 4, 4, 9);
	bprint = new_record(6, 28);
	put_number(bprint, 8, 8, BETA);
	put_number(bprint, 16, 8, 0x100);
	put_number(bprint, 24, 4, 7);
	for (size_t i = 0; i < COUNT(pairs); i++)
		pairs[i] = pair_record(2000 + i, 0);

	for (int round = 0; round < (is_slow() ? 2 : 30); round++) {
		renew_handle();
		add_sample_tables();
		tep_register_print_string(tep, "\"n=%d\"", 0x100);
		tep_register_event_handler(tep, PAIR_ID, NULL, NULL, name_task, NULL);
		add_pair();
		add_rich("\"%pS %s %s %s\", REC->ip, __get_str(name), REC->str, "
			 "__print_flags(REC->flags, \"|\", {1, \"A\"}, {4, \"C\"})");
		add_event("ftrace", "bprint", 6,
			  FIELD("unsigned long ip", 8, 8, 0) FIELD("const char * fmt", 16, 8, 0) FIELD("u32 buf[]", 24, 0, 0),
			  "\"%ps: %s\", (void *)REC->ip, REC->fmt");
		filter = tep_filter_alloc(tep);
		CHECK_INT(tep_filter_add_filter_str(filter, "pair: a & 1"), 0);
		CHECK_INT(tep_filter_add_filter_str(filter, "rich: name =~ \"^sd\" && ip == \"alpha\" && COMM == \"worker\""), 0);
		run_threads(search_and_print);
		tep_filter_free(filter);
		CHECK_INT(tep_get_ref(tep), 1);
	}
}

static void *use_a_private_handle(void *unused __maybe_unused)
{
	pthread_barrier_wait(&all_ready);
	for (int round = 0; round < 20; round++) {
		struct tep_handle *mine = new_handle();
		struct trace_seq s;

		trace_seq_init(&s);
		CHECK_INT(tep_parse_event(mine, PAIR_FORMAT, strlen(PAIR_FORMAT), "test"), 0);
		tep_print_event(mine, &s, pairs[0], "%s", TEP_PRINT_INFO);
		CHECK_STR(s.buffer, "a=1 b=2");
		trace_seq_destroy(&s);
		tep_free(mine);
	}
	return NULL;
}

TEST_OURS(threads_parse_into_handles_of_their_own)
{
	pairs[0] = pair_record(1, 2);
	run_threads(use_a_private_handle);
}

static bool stop;

/* Everything that changes what threads share. */
static bool use_shared_state(int round)
{
	struct trace_seq s;
	bool worked;

	trace_seq_init(&s);
	tep_print_event(tep, &s, rich, "%s", TEP_PRINT_INFO);
	worked = !strcmp(s.buffer, "alpha") && !tep_override_comm(tep, round % 2 ? "a" : "b", 1 + round % 50000) &&
		 !tep_plugin_add_option("forked", "1") && tep_list_events(tep, round % 3);
	trace_seq_destroy(&s);
	return worked;
}

static void *keep_busy(void *unused)
{
	for (int round = 0; !__atomic_load_n(&stop, __ATOMIC_RELAXED); round++)
		if (!use_shared_state(round) || is_slow())
			sched_yield();
	return unused;
}

/* A child that inherited a held lock would wait until its alarm. */
TEST_OURS(a_child_of_fork_finds_nothing_locked)
{
	pthread_t thread;
	int status;

	rich = rich_record();
	add_sample_tables();
	add_rich("\"%ps\", REC->ip");
	REQUIRE(!pthread_create(&thread, NULL, keep_busy, NULL));
	for (int round = 0; round < (is_slow() ? 2 : 200); round++) {
		pid_t child = fork();

		if (!child) {
			alarm(60);
			/* Being killed skips a leak checker's report on the other thread's memory. */
			raise(use_shared_state(round) ? SIGKILL : SIGTERM);
		}
		REQUIRE(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
	}
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	CHECK_INT(pthread_join(thread, NULL), 0);
}

static int callbacks;

static void reach_a_cancellation_point(void)
{
	callbacks++;
	pthread_testcancel();
}

static int handler(struct trace_seq *s __maybe_unused, struct tep_record *record __maybe_unused,
		   struct tep_event *event __maybe_unused, void *context __maybe_unused)
{
	reach_a_cancellation_point();
	return 0;
}

static unsigned long long print_function(struct trace_seq *s __maybe_unused, unsigned long long *args __maybe_unused)
{
	reach_a_cancellation_point();
	return 0;
}

static char *resolver(void *priv __maybe_unused, unsigned long long *address __maybe_unused, char **module __maybe_unused)
{
	reach_a_cancellation_point();
	return NULL;
}

static void print_rich_record(void)
{
	tep_print_event(tep, &out, rich, "%s", TEP_PRINT_INFO);
}

static void *call_while_cancelled(void *call)
{
	pthread_cancel(pthread_self());
	((void (*)(void))call)();
	pthread_testcancel();
	return NULL;
}

/* The thread ends as cancelled, the process lives, and the handle still works. */
static void check_cancelled_in(void (*call)(void))
{
	pthread_t thread;
	void *result;

	rich = rich_record();
	REQUIRE(!pthread_create(&thread, NULL, call_while_cancelled, call));
	pthread_join(thread, &result);
	CHECK(result == PTHREAD_CANCELED);
	take_output();
	add_pair();
	CHECK_STR(info(pair_record(1, 2)), "a=1 b=2");
}

TEST(cancelled_in_a_handler)
{
	add_rich("\"\"")->handler = handler;
	check_cancelled_in(print_rich_record);
	CHECK_INT(callbacks, 1);
}

TEST(cancelled_in_a_print_function)
{
	tep_register_print_function(tep, print_function, TEP_FUNC_ARG_INT, "f", TEP_FUNC_ARG_INT, TEP_FUNC_ARG_VOID);
	add_rich("\"%s\", f(REC->i)");
	check_cancelled_in(print_rich_record);
	CHECK_INT(callbacks, 1);
}

TEST(cancelled_in_a_resolver)
{
	tep_set_function_resolver(tep, resolver, NULL);
	add_rich("\"%ps\", REC->ip");
	check_cancelled_in(print_rich_record);
	CHECK_INT(callbacks, 1);
}

static void write_and_open_files(void)
{
	tep_unload_plugins(tep_load_plugins(tep), tep);
	add_event("test", "warned", 1, PAIR_FIELDS, "\"%d\", ) (");
	trace_seq_puts(&out, "written");
	trace_seq_do_fprintf(&out, stderr);
}

TEST_OURS(cancelled_while_the_library_does_io)
{
	tep_set_loglevel(TEP_LOG_WARNING);
	CAPTURE(check_cancelled_in(write_and_open_files));
	CHECK_HAS(captured_err, "[test:warned]");
}
