#include "harness.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Ends a hung test; far above what any takes, even under valgrind or emulation. */
#define HANG_SECONDS 300
#define GUARDED_BYTES (1 << 17)

static struct test {
	const char *name;
	void (*body)(void);
	bool ours_only;
} tests[128];
static size_t test_count;

static int checks, failures;
/* A copy of stdout that a capture does not redirect. */
static int report;

char captured_out[8192], captured_err[8192];

void test_register(const char *name, void (*body)(void), bool ours_only)
{
	if (test_count == COUNT(tests))
		abort();
	tests[test_count++] = (struct test){ name, body, ours_only };
}

bool is_ours(void)
{
	return !getenv("TEP_TEST_ORIGINAL");
}

bool is_slow(void)
{
	return *required_env("RUNNER");
}

bool dlclose_unmaps(void)
{
#ifdef __GLIBC__
	return true;
#else
	return false;
#endif
}

void give_up(const char *file, int line, const char *what)
{
	dprintf(report, "%s:%d: required: %s\n", file, line, what);
	_exit(1);
}

const char *required_env(const char *name)
{
	const char *value = getenv(name);

	if (!value) {
		dprintf(report, "%s is not set: start this program through capi-tests/run\n", name);
		_exit(1);
	}
	return value;
}

static int is_libtraceevent(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size, (void)unused;
	return strstr(object->dlpi_name, "libtraceevent.so") != NULL;
}

void require_library(const void *function)
{
	const char *path = required_env("TEP_TEST_LIBRARY");
	struct stat wanted, loaded;
	Dl_info found;

	if (!strcmp(path, "static")) {
		REQUIRE(!dl_iterate_phdr(is_libtraceevent, NULL));
		return;
	}
	REQUIRE(dladdr(function, &found));
	if (stat(path, &wanted) || stat(found.dli_fname, &loaded) ||
	    wanted.st_dev != loaded.st_dev || wanted.st_ino != loaded.st_ino) {
		dprintf(report, "loaded %s instead of %s\n", found.dli_fname, path);
		_exit(1);
	}
}

/* Counts a check, from any thread. Returns whether it failed, leaving errno alone if not. */
static bool failed(const char *file, int line, const char *what, bool holds)
{
	__atomic_add_fetch(&checks, 1, __ATOMIC_RELAXED);
	if (holds)
		return false;
	if (__atomic_add_fetch(&failures, 1, __ATOMIC_RELAXED) > 100)
		give_up(file, line, "at most 100 failures");
	dprintf(report, "%s:%d: %s\n", file, line, what);
	return true;
}

static void show_string(const char *label, const char *text)
{
	dprintf(report, "  %s %s", label, text ? "\"" : "NULL\n");
	if (!text)
		return;
	for (const char *at = text; *at && at < text + 2000; at++) {
		unsigned char c = *at;

		if (c == '\n' || c == '\t')
			dprintf(report, c == '\n' ? "\\n" : "\\t");
		else if (c < ' ' || c > '~')
			dprintf(report, "\\%03o", c);
		else
			dprintf(report, c == '"' || c == '\\' ? "\\%c" : "%c", c);
	}
	dprintf(report, "\"\n");
}

void check_true(const char *file, int line, const char *what, bool holds)
{
	failed(file, line, what, holds);
}

void check_int(const char *file, int line, const char *what, long long got, long long want)
{
	if (failed(file, line, what, got == want))
		dprintf(report, "  got  %lld (%#llx)\n  want %lld\n", got, got, want);
}

void check_str(const char *file, int line, const char *what, const char *got, const char *want)
{
	if (failed(file, line, what, got && want ? !strcmp(got, want) : got == want)) {
		show_string("got ", got);
		show_string("want", want);
	}
}

void check_has(const char *file, int line, const char *what, const char *got, const char *part)
{
	if (failed(file, line, what, got && strstr(got, part))) {
		show_string("got ", got);
		show_string("with", part);
	}
}

static FILE *capture_files[2];
static int saved_descriptors[2];

void capture_begin(void)
{
	int entry_errno = errno;

	fflush(NULL);
	for (int i = 0; i < 2; i++) {
		REQUIRE(capture_files[i] = tmpfile());
		saved_descriptors[i] = dup(i + 1);
		dup2(fileno(capture_files[i]), i + 1);
	}
	errno = entry_errno;
}

void capture_end(void)
{
	char *texts[] = { captured_out, captured_err };
	int entry_errno = errno;

	fflush(NULL);
	for (int i = 0; i < 2; i++) {
		dup2(saved_descriptors[i], i + 1);
		close(saved_descriptors[i]);
		rewind(capture_files[i]);
		texts[i][fread(texts[i], 1, sizeof(captured_out) - 1, capture_files[i])] = 0;
		fclose(capture_files[i]);
	}
	if (strstr(captured_err, "panicked at"))
		give_up(__FILE__, __LINE__, captured_err);
	errno = entry_errno;
}

char *read_file(const char *path, size_t *size)
{
	FILE *file = fopen(path, "rb");
	struct stat status;
	char *bytes;

	if (!file || fstat(fileno(file), &status))
		give_up(__FILE__, __LINE__, path);
	*size = status.st_size;
	REQUIRE(bytes = calloc(*size + 1, 1));
	REQUIRE(fread(bytes, 1, *size, file) == *size);
	fclose(file);
	return bytes;
}

void *against_guard_page(enum guard_slot slot, const void *bytes, size_t size)
{
	static char *areas[2];

	REQUIRE(size <= GUARDED_BYTES);
	if (!areas[slot]) {
		/* The guard is wide enough for any 16-bit offset in a record to land in it. */
		areas[slot] = mmap(NULL, 2 * GUARDED_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		REQUIRE(areas[slot] != MAP_FAILED);
		REQUIRE(!mprotect(areas[slot], GUARDED_BYTES, PROT_READ | PROT_WRITE));
	}
	return memcpy(areas[slot] + GUARDED_BYTES - size, bytes, size);
}

static bool passes(const struct test *test)
{
	int status;
	pid_t child = fork();

	REQUIRE(child >= 0);
	if (!child) {
		alarm(HANG_SECONDS);
		test_setup();
		test->body();
		test_teardown();
		REQUIRE(checks > 0);
		exit(failures > 0);
	}
	REQUIRE(waitpid(child, &status, 0) == child);
	if (WIFSIGNALED(status))
		dprintf(report, "%s\n", strsignal(WTERMSIG(status)));
	return status == 0;
}

/* With an argument, runs only the tests whose names contain it. */
int main(int argc, char **argv)
{
	int status = 0;

	report = dup(STDOUT_FILENO);
	for (const struct test *test = tests; test < tests + test_count; test++) {
		const char *verdict = "ok";

		if (argc > 1 && !strstr(test->name, argv[1]))
			continue;
		if (test->ours_only && !is_ours()) {
			verdict = "ours-only";
		} else if (!passes(test)) {
			verdict = "FAILED";
			status = 1;
		}
		dprintf(report, "%s %s\n", verdict, test->name);
	}
	return status;
}
