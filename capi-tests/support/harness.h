/*
 * A small test harness. Each test runs in a process of its own, so that it sees fresh
 * process-wide library state and a crash fails only that test.
 */
#ifndef HARNESS_H
#define HARNESS_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

void test_register(const char *name, void (*body)(void), bool ours_only);

#define DEFINE_TEST(name, ours_only)                                   \
	static void test_##name(void);                                 \
	__attribute__((constructor)) static void register_##name(void) \
	{                                                              \
		test_register(#name, test_##name, ours_only);          \
	}                                                              \
	static void test_##name(void)

/* Passes on this library and on libtraceevent 1.9.0. */
#define TEST(name) DEFINE_TEST(name, false)
/* Covers what 1.9.0 gets wrong or crashes on, so it is not run there. */
#define TEST_OURS(name) DEFINE_TEST(name, true)

/* Run around each test; sample.c has the usual pair. */
void test_setup(void);
void test_teardown(void);

/* False when the runner says that the library under test is 1.9.0. */
bool is_ours(void);
/* Whether valgrind or an emulator runs the test, with a heap, a pace and a size of its own. */
bool is_slow(void);
/* Whether dlclose unmaps a library that is no longer used. musl's never does. */
bool dlclose_unmaps(void);
/* The value of a variable that the runner must set. */
const char *required_env(const char *name);
/* Ends the test unless `function` lies in the library that the runner named. */
void require_library(const void *function);

void check_true(const char *file, int line, const char *what, bool holds);
void check_int(const char *file, int line, const char *what, long long got, long long want);
void check_str(const char *file, int line, const char *what, const char *got, const char *want);
void check_has(const char *file, int line, const char *what, const char *got, const char *part);
__attribute__((noreturn)) void give_up(const char *file, int line, const char *what);

#define CHECK(holds) check_true(__FILE__, __LINE__, #holds, (holds))
#define CHECK_INT(got, want) check_int(__FILE__, __LINE__, #got, (got), (want))
/* Either string may be NULL. */
#define CHECK_STR(got, want) check_str(__FILE__, __LINE__, #got, (got), (want))
#define CHECK_HAS(got, part) check_has(__FILE__, __LINE__, #got, (got), (part))
/* Unlike a CHECK, ends the test. */
#define REQUIRE(holds) ((holds) ? (void)0 : give_up(__FILE__, __LINE__, #holds))

/* Collects what is written to descriptors 1 and 2 between the two calls. */
void capture_begin(void);
void capture_end(void);
extern char captured_out[8192], captured_err[8192];

#define CAPTURE(statement)       \
	do {                     \
		capture_begin(); \
		statement;       \
		capture_end();   \
	} while (0)

/* A malloc'd copy of a file, with a NUL after its `size` bytes. */
char *read_file(const char *path, size_t *size);

/*
 * Copies bytes so that they end where an unreadable page begins. Each of the two slots
 * holds one copy, until it is used again.
 */
enum guard_slot { GUARD_TEXT, GUARD_RECORD };
void *against_guard_page(enum guard_slot slot, const void *bytes, size_t size);

#ifdef __cplusplus
}
#endif

#endif
