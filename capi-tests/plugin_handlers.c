/* The standard plugins in programs that wrap handlers, unload, fork, run for months or lack memory. */
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "heap.h"
#include "sample.h"

#define WAKEUP_FIELDS FIELD("char comm[16]", 8, 16, 0) FIELD("int pid", 24, 4, 1) FIELD("int prio", 28, 4, 1)
#define CALL_FIELDS FIELD("unsigned long ip", 8, 8, 0) FIELD("unsigned long parent_ip", 16, 8, 0)
#define FLUSH_FIELDS FIELD("int reason", 8, 4, 1) FIELD("unsigned long pages", 16, 8, 0)

enum { CALL_ID = 1, FLUSH_ID = 2, WAKEUP_ID = 10, OUTER = 0x1000, MIDDLE = 0x2000, INNER = 0x3000 };

/* Loads the plugins that lie beside the library, and no others. */
static struct tep_plugin_list *load(void)
{
	struct tep_plugin_list *plugins;

	unsetenv("TRACEEVENT_PLUGIN_DIR");
	setenv("HOME", "/nonexistent", 1);
	plugins = tep_load_plugins(tep);
	REQUIRE(plugins);
	return plugins;
}

static struct tep_event *add_wakeup(const char *name, int id)
{
	return add_event("sched", name, id, WAKEUP_FIELDS, "\"pid=%d\", REC->pid");
}

static struct tep_record *wakeup(int id)
{
	struct tep_record *record = new_record(id, 32);

	put_bytes(record, 8, "cat", 4);
	put_number(record, 24, 4, 42);
	return record;
}

static void add_calls(void)
{
	add_event("ftrace", "function", CALL_ID, CALL_FIELDS, "\"plain\"");
	REQUIRE(!tep_parse_kallsyms(tep, "1000 T outer\n2000 T middle\n3000 T inner\n4000 T end\n"));
}

static struct tep_record *call(int caller, int callee)
{
	struct tep_record *record = new_record(CALL_ID, 24);

	put_number(record, 8, 8, callee);
	put_number(record, 16, 8, caller);
	return record;
}

static tep_event_handler_func wrapped;

static int count_and_forward(struct trace_seq *s, struct tep_record *record, struct tep_event *event, void *calls)
{
	++*(int *)calls;
	return wrapped(s, record, event, calls);
}

TEST(a_handler_works_with_any_context_and_on_a_like_event)
{
	struct tep_event *event = add_wakeup("sched_wakeup", WAKEUP_ID);
	struct tep_plugin_list *plugins = load();
	int calls = 0;

	wrapped = event->handler;
	REQUIRE(wrapped);
	tep_register_event_handler(tep, WAKEUP_ID, NULL, NULL, count_and_forward, &calls);
	CHECK_STR(info(wakeup(WAKEUP_ID)), "cat:42 [0]");
	CHECK_INT(calls, 1);

	add_wakeup("sched_waking", WAKEUP_ID + 1);
	tep_register_event_handler(tep, WAKEUP_ID + 1, NULL, NULL, wrapped, NULL);
	CHECK_STR(info(wakeup(WAKEUP_ID + 1)), "cat:42 [0]");
	tep_unload_plugins(plugins, tep);
	CHECK(event->handler == count_and_forward && event->context == &calls);
}

TEST(a_program_can_withdraw_a_handler)
{
	struct tep_event *event = add_wakeup("sched_wakeup", WAKEUP_ID);
	struct tep_plugin_list *plugins = load();

	CHECK_INT(tep_unregister_event_handler(tep, -1, "sched", "sched_wakeup", event->handler, NULL), 0);
	CHECK_STR(info(wakeup(WAKEUP_ID)), "pid=42");
	tep_unload_plugins(plugins, tep);
}

TEST_OURS(unloading_leaves_no_handler_or_function)
{
	struct tep_plugin_list *first = load(), *second = load();
	struct tep_event *events[] = {
		add_wakeup("sched_wakeup", WAKEUP_ID), add_wakeup("sched_wakeup", WAKEUP_ID + 1),
		add_wakeup("sched_wakeup", WAKEUP_ID + 2), add_wakeup("sched_wakeup_new", WAKEUP_ID + 3),
		add_wakeup("sched_wakeup_new", WAKEUP_ID + 3),
	};

	add_event("test", "pair", PAIR_ID + 20, PAIR_FIELDS, "\"%s\", jbd2_dev_to_name(REC->a)");
	struct tep_record *device = new_record(PAIR_ID + 20, 16);

	CHECK_STR(info(device), "0:0");
	CHECK(events[0]->handler && events[1]->handler && events[3]->handler && events[4]->handler);
	tep_find_event(tep, WAKEUP_ID + 2);
	tep_unload_plugins(second, tep);
	tep_unload_plugins(first, tep);
	for (size_t i = 0; i < COUNT(events); i++)
		CHECK(!events[i]->handler);
	CHECK_STR(info(device), "jbd2_dev_to_name(0)");
	add_calls();
	CHECK_STR(info(call(OUTER, MIDDLE)), "plain");
}

static sem_t stopped, resumed;
static bool is_done;

static void stop_here(int signal __maybe_unused)
{
	sem_post(&stopped);
	while (sem_wait(&resumed))
		;
}

static void *print_calls(void *record)
{
	struct trace_seq own;

	trace_seq_init(&own);
	for (bool first = true; !__atomic_load_n(&is_done, __ATOMIC_RELAXED); first = false) {
		trace_seq_reset(&own);
		tep_print_event(tep, &own, record, "%s", TEP_PRINT_INFO);
		if (first)
			sem_post(&stopped);
	}
	trace_seq_destroy(&own);
	return NULL;
}

/* A signal stops a printing thread at any instruction, as preemption and fork do. */
TEST_OURS(printing_never_waits_for_a_stopped_thread)
{
	struct tep_plugin_list *plugins = load();
	struct tep_record *inner = call(MIDDLE, INNER);
	pthread_t thread;

	add_calls();
	CHECK_STR(info(call(OUTER, MIDDLE)), "middle");
	sem_init(&stopped, 0, 0);
	sem_init(&resumed, 0, 0);
	signal(SIGUSR1, stop_here);
	REQUIRE(!pthread_create(&thread, NULL, print_calls, inner));
	sem_wait(&stopped);
	for (int round = 0; round < (is_slow() ? 2 : 200); round++) {
		usleep(100);
		pthread_kill(thread, SIGUSR1);
		sem_wait(&stopped);
		CHECK_STR(info(inner), "   inner");
		if (round % 10 == 0 && !is_slow()) {
			pid_t child = fork();
			int status;

			if (!child) {
				alarm(20);
				_exit(strcmp(info(inner), "   inner") != 0);
			}
			CHECK(waitpid(child, &status, 0) == child && status == 0);
		}
		sem_post(&resumed);
	}
	__atomic_store_n(&is_done, true, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
	tep_unload_plugins(plugins, tep);
}

/* PLUGIN_ROUNDS=1000000 makes this a daemon's whole life. */
TEST_OURS(loading_and_unloading_leaves_the_heap_flat)
{
	const char *asked = getenv("PLUGIN_ROUNDS");
	long rounds = asked ? atol(asked) : is_slow() ? 4 : 100;
	struct tep_record *records[] = { wakeup(WAKEUP_ID), call(OUTER, MIDDLE) };
	/* Another handle keeps the files mapped, so that their statics live on. */
	struct tep_handle *other = new_handle();
	struct tep_plugin_list *kept = (tep_unload_plugins(load(), tep), tep_load_plugins(other));
	long settled = 0;

	if (asked)
		alarm(0);
	add_wakeup("sched_wakeup", WAKEUP_ID);
	add_calls();
	for (long round = 0; round < rounds; round++) {
		struct tep_plugin_list *plugins = tep_load_plugins(tep);

		CHECK_STR(info(records[0]), "cat:42 [0]");
		CHECK_STR(info(records[1]), "middle");
		tep_unload_plugins(plugins, tep);
		if (round == 2)
			settled = heap_bytes;
	}
	/* Blocks that are reused are not always cut to size. A leak of one block a round is more. */
	CHECK(heap_bytes < settled + 1024);
	tep_unload_plugins(kept, other);
	tep_free(other);
}

TEST_OURS(a_lack_of_memory_costs_only_the_records_that_meet_it)
{
	struct tep_record *flush = new_record(FLUSH_ID, 24), *middle = call(OUTER, MIDDLE);
	struct tep_record *inner = call(MIDDLE, INNER);
	long allowed = 0, made;

	add_calls();
	add_event("tlb", "tlb_flush", FLUSH_ID, FLUSH_FIELDS, "\"%s\", __print_symbolic(REC->reason, { 0, \"none\" })");
	do {
		struct tep_plugin_list *plugins = load();

		fail_allocations(allowed, LONG_MAX);
		tep_print_event(tep, &out, flush, "%s", TEP_PRINT_INFO);
		tep_print_event(tep, &out, middle, "%s", TEP_PRINT_INFO);
		made = allocations;
		allow_allocations();
		take_output();
		CHECK_STR(info(flush), "pages=0 reason=none (0)");
		CHECK_STR(info(middle), "middle");
		CHECK_STR(info(inner), "   inner");
		tep_unload_plugins(plugins, tep);
	} while (made > allowed++);
	/* Valgrind puts its own allocator in the place of heap.h's. */
	CHECK(allowed > 4 || is_slow());
}

TEST_OURS(unloading_needs_no_memory)
{
	struct tep_plugin_list *plugins = load();
	struct tep_event *event = add_wakeup("sched_wakeup", WAKEUP_ID);

	CHECK_STR(info(wakeup(WAKEUP_ID)), "cat:42 [0]");
	fail_allocations(0, LONG_MAX);
	tep_unload_plugins(plugins, tep);
	allow_allocations();
	CHECK(!event->handler && !add_wakeup("sched_wakeup_new", WAKEUP_ID + 1)->handler);
}
