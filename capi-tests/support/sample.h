/* The handle, events and records that most tests start from. */
#ifndef SAMPLE_H
#define SAMPLE_H

#include <event-parse.h>

#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Fresh for each test: a handle without events for a 64-bit little-endian machine. */
extern struct tep_handle *tep;
/* Fresh for each test: an empty sequence. */
extern struct trace_seq out;

struct tep_handle *new_handle(void);
/* Replaces `tep` with a fresh handle. */
void renew_handle(void);

#define FIELD(declaration, offset, size, is_signed) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"

#define COMMON_FIELDS                                        \
	FIELD("unsigned short common_type", 0, 2, 0)         \
	FIELD("unsigned char common_flags", 2, 1, 0)         \
	FIELD("unsigned char common_preempt_count", 3, 1, 0) \
	FIELD("int common_pid", 4, 4, 1)

#define FORMAT(name, id, fields, print) \
	"name: " name "\nID: " #id "\nformat:\n" COMMON_FIELDS "\n" fields "\nprint fmt: " print "\n"

/* Parses a format into `tep`, and ends the test if it is refused. */
struct tep_event *add_format(const char *system, const char *format);
struct tep_event *add_event(const char *system, const char *name, int id, const char *fields,
			    const char *print);

/* "test/pair", id 10: two ints, printed as "a=1 b=2". */
#define PAIR_ID 10
#define PAIR_FIELDS FIELD("int a", 8, 4, 1) FIELD("int b", 12, 4, 1)
#define PAIR_FORMAT FORMAT("pair", 10, PAIR_FIELDS, "\"a=%d b=%d\", REC->a, REC->b")
struct tep_event *add_pair(void);
struct tep_record *pair_record(int a, int b);

/* "test/rich", id 20: a field of every kind; sample.c has their values. */
#define RICH_ID 20
extern const char rich_fields[];
struct tep_event *add_rich(const char *print);
struct tep_record *rich_record(void);

/* Kernel symbols, printk strings and comms that the records above refer to. */
#define ALPHA 0xffffffff81000100ULL
#define BETA 0xffffffff81000200ULL
#define MOD_FUNC 0xffffffffc0000000ULL
#define GREETING 0xffffffff82000000ULL
#define SAMPLE_PID 1234
extern const char sample_kallsyms[];
void add_sample_tables(void);

/*
 * A zeroed record of exactly `size` bytes, with its common type and SAMPLE_PID set, on CPU 2.
 * It is freed after the test.
 */
struct tep_record *new_record(int id, int size);
/* Stores a little-endian number. */
void put_number(struct tep_record *record, int offset, int size, unsigned long long value);
void put_bytes(struct tep_record *record, int offset, const void *bytes, int size);
/* The first `size` bytes of a record, ending at an unreadable page. */
struct tep_record cut_record(const struct tep_record *record, int size);

/* The text in `out`, which is emptied. It is valid until the next call. */
const char *take_output(void);
/* What TEP_PRINT_INFO prints, by way of `out`. */
const char *info(struct tep_record *record);
/* What the rich record prints in a fresh handle, given this print format. */
const char *print_rich(const char *print);

#define CHECK_WRITES(call, want) check_str(__FILE__, __LINE__, #call, ((void)(call), take_output()), (want))
/* The arguments after `want` are a print format, written as C. */
#define PRINTS(want, ...) check_str(__FILE__, __LINE__, #__VA_ARGS__, print_rich(#__VA_ARGS__), (want))

#ifdef __cplusplus
}
#endif

#endif
