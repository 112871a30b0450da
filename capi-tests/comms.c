/* Task names. */
#include "sample.h"

static const char *comm(int pid)
{
	return tep_data_comm_from_pid(tep, pid);
}

static const char *pids_of(const char *name)
{
	struct tep_cmdline *cursor = NULL;

	for (int i = 0; i < 10 && (cursor = tep_data_pid_from_comm(tep, name, cursor)); i++)
		trace_seq_printf(&out, " %d", tep_cmdline_pid(tep, cursor));
	return take_output();
}

TEST(idle_and_unknown_tasks)
{
	CHECK_STR(comm(0), "<idle>");
	CHECK_STR(comm(5), "<...>");
	CHECK_STR(comm(-1), "<...>");
	CHECK(tep_is_pid_registered(tep, 0));
	CHECK(!tep_is_pid_registered(tep, 5));
	CHECK_INT(tep_register_comm(tep, "swapper", 0), 0);
	CHECK_STR(comm(0), "<idle>");
}

TEST(names_are_copied_and_not_cut)
{
	char name[] = "a name longer than the kernel's sixteen bytes";

	CHECK_INT(tep_register_comm(tep, name, 5), 0);
	name[0] = 'x';
	CHECK(tep_is_pid_registered(tep, 5));
	CHECK_STR(comm(5), "a name longer than the kernel's sixteen bytes");
}

TEST(a_null_name_is_the_unknown_one)
{
	CHECK_INT(tep_register_comm(tep, NULL, 5), 0);
	CHECK(tep_is_pid_registered(tep, 5));
	CHECK_STR(comm(5), "<...>");
}

TEST(a_duplicate_is_accepted_until_the_first_lookup)
{
	CHECK_INT(tep_register_comm(tep, "old", 5), 0);
	CHECK_INT(tep_register_comm(tep, "new", 5), 0);
	CHECK_STR(comm(5), "old");
}

TEST(a_duplicate_is_refused_after_the_first_lookup)
{
	tep_register_comm(tep, "old", 5);
	comm(5);
	errno = 0;
	CHECK_INT(tep_register_comm(tep, "new", 5), -1);
	CHECK_INT(errno, EEXIST);
	CHECK_STR(comm(5), "old");
}

TEST(overriding_replaces_or_adds)
{
	tep_register_comm(tep, "old", 5);
	CHECK_INT(tep_override_comm(tep, "new", 5), 0);
	CHECK_INT(tep_override_comm(tep, "other", 6), 0);
	CHECK_STR(comm(5), "new");
	CHECK_STR(comm(6), "other");
	CHECK_STR(pids_of("old"), "");
}

TEST(names_survive_later_registrations)
{
	const char *held;

	tep_register_comm(tep, "held", 500);
	held = comm(500);
	for (int pid = 1000; pid > 0; pid -= 3)
		CHECK_INT(tep_register_comm(tep, "more", pid), 0);
	CHECK(comm(500) == held);
	CHECK_STR(held, "held");
	CHECK_STR(comm(1), "more");
	CHECK_STR(comm(2), "<...>");
}

TEST_OURS(a_name_survives_being_overridden)
{
	const char *held;

	tep_register_comm(tep, "held", 5);
	held = comm(5);
	tep_override_comm(tep, "new", 5);
	CHECK_STR(held, "held");
}

TEST(saved_cmdlines)
{
	errno = EIO;
	CHECK_INT(tep_parse_saved_cmdlines(tep, "1 init\n\n22 kworker/0:1\n333 Web Content\n4 last"), 0);
	CHECK_INT(errno, 0);
	CHECK_STR(comm(1), "init");
	CHECK_STR(comm(22), "kworker/0:1");
	CHECK_STR(comm(333), "Web Content");
	CHECK_STR(comm(4), "last");
	CHECK_INT(tep_parse_saved_cmdlines(tep, ""), 0);
}

TEST(a_bad_line_of_saved_cmdlines)
{
	CHECK_INT(tep_parse_saved_cmdlines(tep, "1 init\nnonsense\n"), -1);
	CHECK_STR(comm(1), "init");
}

TEST(pids_by_name_come_newest_first)
{
	tep_parse_saved_cmdlines(tep, "7 sh\n3 cat\n9 sh\n2 sh\n");
	CHECK_STR(pids_of("sh"), " 2 9 7");
	CHECK_STR(pids_of("cat"), " 3");
	CHECK_STR(pids_of("s"), "");
	CHECK_INT(tep_cmdline_pid(tep, NULL), -1);
}

TEST(after_a_lookup_the_lowest_pid_comes_first)
{
	tep_parse_saved_cmdlines(tep, "7 sh\n3 sh\n9 sh\n");
	comm(3);
	CHECK_INT(tep_cmdline_pid(tep, tep_data_pid_from_comm(tep, "sh", NULL)), 3);
}

TEST_OURS(pids_by_name_still_end_after_a_lookup)
{
	struct tep_cmdline *newest;

	tep_parse_saved_cmdlines(tep, "7 sh\n3 cat\n265 sh\n9 sh\n");
	newest = tep_data_pid_from_comm(tep, "sh", NULL);
	comm(3);
	CHECK_STR(pids_of("sh"), " 7 9 265");
	/* A search that began before the lookup keeps its order. */
	CHECK_INT(tep_cmdline_pid(tep, tep_data_pid_from_comm(tep, "sh", newest)), 265);
}

TEST(after_a_lookup_the_idle_task_takes_any_name_and_keeps_none)
{
	comm(3);
	CHECK_INT(tep_register_comm(tep, "swapper/0", 0), 0);
	CHECK_INT(tep_register_comm(tep, "swapper/1", 0), 0);
	CHECK_INT(tep_override_comm(tep, "swapper/2", 0), 0);
	CHECK_STR(pids_of("swapper/0"), "");
	CHECK_STR(pids_of("swapper/2"), "");
}

TEST(a_name_may_end_in_a_space)
{
	CHECK_INT(tep_parse_saved_cmdlines(tep, "42 Compositor Job \n"), 0);
	CHECK_STR(pids_of("Compositor Job "), " 42");
	CHECK_STR(comm(42), "Compositor Job ");
}

TEST(pids_that_share_their_low_bits)
{
	char name[16];

	for (int round = 0; round < 2; round++)
		for (unsigned int bit = 8; bit < 31; bit++) {
			sprintf(name, "t%u", bit);
			if (round)
				CHECK_STR(comm(5 | 1U << bit), name);
			else
				CHECK_INT(tep_register_comm(tep, name, 5 | 1U << bit), 0);
		}
	CHECK_STR(comm(5), "<...>");
}

TEST_OURS(an_old_name_keeps_its_text_through_fifteen_others)
{
	static const char *const shapes[] = { "n%d", "%30d", "%31d", "%200d" };
	char name[256], first[256];

	for (int pid = 1; pid <= (int)COUNT(shapes); pid++) {
		const char *held = NULL;

		for (int i = 0; i < 100; i++) {
			sprintf(name, shapes[pid - 1], i);
			CHECK_INT(tep_override_comm(tep, name, pid), 0);
			CHECK_STR(comm(pid), name);
			if (i % 16 == 0)
				held = comm(pid), strcpy(first, name);
			CHECK_STR(held, first);
		}
	}
}
