/* The calls that write to a sequence. */
#include "calls.h"

void print_record(void)
{
	struct tep_record record = new_record();
	unsigned choice = next();
	char format[64];

	switch (choice % 4) {
	case 0: tep_print_event(tep, &seq, &record, "%s", TEP_PRINT_INFO); break;
	case 1: tep_print_event(tep, &seq, &record, "%s", TEP_PRINT_INFO_RAW); break;
	case 2:
		tep_print_event(tep, &seq, &record, "%16s-%-5d [%03d] %s %s: %s", TEP_PRINT_COMM, TEP_PRINT_PID,
				TEP_PRINT_CPU, TEP_PRINT_LATENCY, TEP_PRINT_NAME, TEP_PRINT_INFO);
		break;
	default:
		snprintf(format, sizeof(format), "%%%u.%u%c", (unsigned)number(), (unsigned)number(), "dusx"[choice / 4 % 4]);
		if (choice / 4 % 4 == 2)
			tep_print_event(tep, &seq, &record, format, choice & 16 ? name() : TEP_PRINT_COMM);
		else
			tep_print_event(tep, &seq, &record, format, choice & 16 ? next() : TEP_PRINT_TIME);
	}
	free(record.data);
}

void print_fields(void)
{
	unsigned choice = next();
	struct tep_record record = choice % 8 == 4 || choice % 8 == 5 ? new_getter_record() : new_record();
	int size = choice & 8 ? 4 : 8;

	switch (choice % 8) {
	case 0: tep_print_fields(&seq, record.data, record.size, event); break;
	case 1: tep_record_print_fields(&seq, &record, event); break;
	case 2: tep_record_print_selected_fields(&seq, &record, event, number()); break;
	case 3: tep_print_field_content(&seq, record.data, record.size, field); break;
	case 4: tep_print_num_field(&seq, "%llx", event, name(), &record, choice & 8); break;
	case 5: tep_print_func_field(&seq, "%s", event, name(), &record, choice & 8); break;
	case 6: tep_btf_list_args(tep, &seq, name()); break;
	default: tep_btf_print_args(tep, &seq, record.data, record.size / size, size, name());
	}
	free(record.data);
}

/* The library formats common conversions itself, and must agree with the C library. */
#define CHECK_PRINTF(...) \
	do { \
		size_t start = seq.len; \
		size_t len = snprintf(expected, sizeof(expected), __VA_ARGS__); \
		trace_seq_printf(&seq, __VA_ARGS__); \
		assert(seq.len - start == len && !memcmp(seq.buffer + start, expected, len)); \
	} while (0)

static void compare_printf(void)
{
	static const char *const conversions[] = {
		"d", "u", "x", "X", "o", "i", "hd", "hhx", "c", "lld", "llu", "llx", "llo", "s", "p",
	};
	unsigned flags = next(), conversion = next() % COUNT(conversions);
	int width = (signed char)next(), precision = (signed char)next();
	uint64_t value = number();
	char format[32], *end = stpcpy(format, "a%%%"), expected[8192];

	for (int bit = 0; bit < 5; bit++)
		if (flags >> bit & 1)
			*end++ = "-+ #0"[bit];
	strcpy(stpcpy(end, "*.*"), conversions[conversion]);
	if (conversion < 9)
		CHECK_PRINTF(format, width, precision, (int)value);
	else if (conversion < 13)
		CHECK_PRINTF(format, width, precision, (long long)value);
	else
		CHECK_PRINTF(format, width, precision, value & 1 ? NULL : "some text");
}

static const char *own_text(void)
{
	trace_seq_terminate(&seq);
	return seq.buffer + (seq.len > 4096 ? seq.len - 4096 : 0);
}

void use_seq(void)
{
	char message[16];

	switch (next() % 8) {
	case 0: trace_seq_reset(&seq); break;
	case 1: trace_seq_puts(&seq, name() ?: own_text()); break;
	case 2: trace_seq_putc(&seq, next()); break;
	case 3: trace_seq_printf(&seq, "%s|%9s", own_text(), own_text()); break;
	case 4: seq.len -= seq.len > 0; break;
	case 5: tep_strerror(tep, -100000 + (int)number(), message, next() % (sizeof(message) + 1)); break;
	default: compare_printf();
	}
}
