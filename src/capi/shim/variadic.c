/* The variadic exports. Each wraps its va_list in a struct and hands that to Rust, which takes
 * the arguments through the tep_va_* functions. */
#include <stdarg.h>
#include <stdio.h>

struct tep_handle;
struct tep_record;
struct trace_seq;

struct tep_va {
	va_list list;
};

typedef unsigned long long (*tep_func_handler)(struct trace_seq *, unsigned long long *);

#pragma GCC visibility push(hidden)

int tep_rs_seq_printf(struct trace_seq *s, const char *fmt, struct tep_va *args, struct tep_va *again);
void tep_rs_print_event(struct tep_handle *tep, struct trace_seq *s, struct tep_record *record,
			const char *fmt, struct tep_va *args);
int tep_rs_register_print_function(struct tep_handle *tep, tep_func_handler func, int ret_type,
				   const char *name, struct tep_va *args);

int tep_va_int(struct tep_va *args)
{
	return va_arg(args->list, int);
}

long tep_va_long(struct tep_va *args)
{
	return va_arg(args->list, long);
}

long long tep_va_long_long(struct tep_va *args)
{
	return va_arg(args->list, long long);
}

const void *tep_va_pointer(struct tep_va *args)
{
	return va_arg(args->list, const void *);
}

/* vsnprintf that leaves the arguments untaken, so that it can be called again with more room. */
int tep_va_snprintf(char *buffer, size_t size, const char *fmt, struct tep_va *args)
{
	va_list copy;
	int len;

	va_copy(copy, args->list);
	len = vsnprintf(buffer, size, fmt, copy);
	va_end(copy);
	return len;
}

#pragma GCC visibility pop

int trace_seq_vprintf(struct trace_seq *s, const char *fmt, va_list list)
{
	struct tep_va args, again;
	int len;

	va_copy(args.list, list);
	va_copy(again.list, list);
	len = tep_rs_seq_printf(s, fmt, &args, &again);
	va_end(again.list);
	va_end(args.list);
	return len;
}

int trace_seq_printf(struct trace_seq *s, const char *fmt, ...)
{
	struct tep_va args, again;
	int len;

	va_start(args.list, fmt);
	va_start(again.list, fmt);
	len = tep_rs_seq_printf(s, fmt, &args, &again);
	va_end(again.list);
	va_end(args.list);
	return len;
}

void tep_print_event(struct tep_handle *tep, struct trace_seq *s, struct tep_record *record,
		     const char *fmt, ...)
{
	struct tep_va args;

	va_start(args.list, fmt);
	tep_rs_print_event(tep, s, record, fmt, &args);
	va_end(args.list);
}

int tep_register_print_function(struct tep_handle *tep, tep_func_handler func, int ret_type,
				char *name, ...)
{
	struct tep_va args;
	int result;

	va_start(args.list, name);
	result = tep_rs_register_print_function(tep, func, ret_type, name, &args);
	va_end(args.list);
	return result;
}
