/* A script of calls to the C interface, each of them within what the man pages allow. */
#ifndef CALLS_H
#define CALLS_H

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

#include <event-parse.h>
#include <kbuffer.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

/* The parts of an input that follow the script. */
enum part {
	FORMAT, FORMAT_2, RECORD, RECORD_2, FILTER, NAME, KALLSYMS, MODULES, LAST_BOOT, PRINTK,
	CMDLINES, HEADER_PAGE, PAGE, BTF, PARTS
};

/* Each copy is a block of its own with no spare byte, so that the sanitizer sees any overrun. */
struct blob {
	char *bytes, *string;
	size_t size;
};

/* What the calls work on. `event` and `field` are NULL or belong to `tep`. */
extern struct tep_handle *tep;
extern struct tep_event *event;
extern struct tep_format_field *field;
extern struct tep_event_filter *filter, *other_filter;
extern struct trace_seq seq;

/* Takes a byte of the script; 0 after its end. */
unsigned next(void);
/* Takes a number: mostly a small one, sometimes an extreme one or one from a record. */
uint64_t number(void);
/* Takes a choice of a part: mostly the usual one. */
struct blob *blob(enum part usual);
/* Takes a choice of a name: NULL, or that of the current event or field, or another. */
const char *name(void);
/* Takes a choice of a record and of where to cut it. The caller frees its data. */
struct tep_record new_record(void);
/* The same for the getters, to which a size under 8 means that the record is whole. */
struct tep_record new_getter_record(void);

/* Runs the script's next call from inside a callback. */
void reenter(void);
/* Reads what the library returned, so that the sanitizer checks it. */
void touch(const void *data, size_t size);
void touch_string(const char *text);

/* Puts one of the standard plugins, which are linked in, in place of any that is loaded. */
void change_plugin(size_t index);

void configure(void);
void parse_event(void);
void parse_table(void);
void register_one(void);
void set_callback(void);
void find_event(void);
void find_name(void);
void walk_event(void);
void read_fields(void);
void print_record(void);
void print_fields(void);
void use_seq(void);
void change_filter(void);
void use_filter(void);
void read_page(void);

#endif
