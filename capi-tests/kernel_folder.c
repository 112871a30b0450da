/* The kernel folder that TRACEEVENT_KERNEL names. */
#include <limits.h>
#include <unistd.h>

#include "sample.h"

#define SAMPLE "capi-tests/fixtures/kernel-folder-v1"
#define NAMES "\"%d %d %d %u\", KERNEL_READY, MODE_FAST, SHARED, jiffies_to_msecs(REC->a)"
#define WITH_FOLDER "5 2 7 104"
#define WITHOUT "? ? ? jiffies_to_msecs(26)"

static const char *printed_with(const char *folder)
{
	folder ? setenv("TRACEEVENT_KERNEL", folder, 1) : unsetenv("TRACEEVENT_KERNEL");
	renew_handle();
	add_event("test", "pair", PAIR_ID, PAIR_FIELDS, NAMES);
	return info(pair_record(26, 0));
}

/* What is printed with a copy of the sample in which `change` was run. */
static const char *printed_after(const char *change)
{
	char folder[] = "/tmp/kernel-folder-XXXXXX", command[512];
	const char *text;

	REQUIRE(mkdtemp(folder));
	snprintf(command, sizeof(command), "cp -R " SAMPLE "/. %s && cd %s && %s", folder, folder, change);
	REQUIRE(system(command) == 0);
	CAPTURE(printed_with(folder); text = info(pair_record(26, 0)));
	snprintf(command, sizeof(command), "rm -r %s", folder);
	REQUIRE(system(command) == 0);
	return text;
}

TEST_OURS(it_gives_hz_and_the_enums_of_the_kernel_and_the_module)
{
	CAPTURE(CHECK_STR(printed_with(SAMPLE), WITH_FOLDER); CHECK_STR(printed_with(NULL), WITHOUT);
		CHECK_STR(printed_with(""), WITHOUT));
	CHECK_STR(captured_err, "");
}

static unsigned long long same(struct trace_seq *s __maybe_unused, unsigned long long *args)
{
	return args[0];
}

TEST_OURS(hz_comes_before_a_plugin_that_takes_jiffies_for_milliseconds)
{
	printed_with(SAMPLE);
	tep_register_print_function(tep, same, TEP_FUNC_ARG_LONG, "jiffies_to_msecs", TEP_FUNC_ARG_LONG, TEP_FUNC_ARG_VOID);
	CHECK_STR(info(pair_record(26, 0)), WITH_FOLDER);
}

TEST_OURS(a_missing_folder_is_reported_and_errno_is_kept)
{
	setenv("TRACEEVENT_KERNEL", "/nonexistent", 1);
	CAPTURE(errno = 0; tep_free(tep_alloc()); CHECK_INT(errno, 0));
	CHECK_HAS(captured_err, "TRACEEVENT_KERNEL: /nonexistent: No such file");
}

TEST_OURS(a_damaged_module_is_reported_once_and_only_if_it_is_needed)
{
	CHECK_STR(printed_after("echo junk >btf/other"), WITH_FOLDER);
	CHECK_STR(captured_err, "");
	CHECK_STR(printed_after("echo junk >btf/test"), "5 ? ? 104");
	CHECK_HAS(captured_err, "TRACEEVENT_KERNEL: btf/test: ");
	CHECK(strchr(captured_err, '\n') == strrchr(captured_err, '\n'));
}

TEST_OURS(a_folder_of_another_machine_is_refused_with_both_values)
{
	CHECK_STR(printed_after("sed -i /64BIT/d config"), WITHOUT);
	CHECK_HAS(captured_err, "its word size is 32 bits, and the trace's is 64 bits");
}
