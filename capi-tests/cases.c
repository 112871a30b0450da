/* The one-event cases of fixtures/cases: whole, and cut at every length against a guard page. */
#include <glob.h>

#include "sample.h"

static struct {
	const char *folder;
	char *format, *expected;
	size_t format_size;
	struct tep_record *record;
} sample;

static char *read_part(const char *name, size_t *size)
{
	char path[4096];

	snprintf(path, sizeof(path), "%s/%s", sample.folder, name);
	return read_file(path, size);
}

static struct tep_record *read_record(void)
{
	unsigned char bytes[4096];
	struct tep_record *record;
	size_t hex_size;
	char *hex = read_part("record.hex", &hex_size);
	int size = 0, used;

	for (char *at = hex; size < 4096 && sscanf(at, " %2hhx%n", &bytes[size], &used) == 1; at += used)
		size++;
	free(hex);
	record = new_record(0, size);
	put_bytes(record, 0, bytes, size);
	return record;
}

static void for_each_case(void (*check)(void))
{
	char pattern[4096];
	glob_t found;
	size_t size;

	snprintf(pattern, sizeof(pattern), "%s/cases/*", required_env("TEP_TEST_FIXTURES"));
	REQUIRE(!glob(pattern, 0, NULL, &found) && found.gl_pathc >= 27);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		sample.folder = found.gl_pathv[i];
		sample.format = read_part("format", &sample.format_size);
		sample.expected = read_part("expected", &size);
		if (size && sample.expected[size - 1] == '\n')
			sample.expected[size - 1] = 0;
		sample.record = read_record();
		check();
		free(sample.format);
		free(sample.expected);
	}
	globfree(&found);
}

static struct tep_event *parse(size_t size)
{
	struct tep_event *event = NULL;
	int error;

	renew_handle();
	error = tep_parse_format(tep, &event, against_guard_page(GUARD_TEXT, sample.format, size), size, "cases");
	CHECK_INT(!error, event != NULL);
	CHECK_INT(tep_get_events_count(tep), !error);
	return event;
}

static void check_whole(void)
{
	struct tep_record record = cut_record(sample.record, sample.record->size);

	REQUIRE(parse(sample.format_size));
	check_str(__FILE__, __LINE__, sample.folder, info(&record), sample.expected);
}

static void check_cut_formats(void)
{
	struct tep_record record = cut_record(sample.record, sample.record->size);

	for (size_t size = 0; size < sample.format_size; size++)
		if (!parse(size))
			CHECK_STR(info(&record), "[UNKNOWN EVENT]");
		else
			CHECK(!strstr(info(&record), "[UNKNOWN EVENT]"));
}

static void check_cut_records(void)
{
	struct tep_event *event = parse(sample.format_size);

	for (int size = 0; size < sample.record->size; size++) {
		struct tep_record record = cut_record(sample.record, size);

		tep_print_event(tep, &out, &record, "%s %d %s %s %s", TEP_PRINT_COMM, TEP_PRINT_PID,
				TEP_PRINT_LATENCY, TEP_PRINT_INFO, TEP_PRINT_INFO_RAW);
		CHECK_INT(!strcmp(take_output(), "[UNKNOWN EVENT]"), size < 2);
		tep_record_print_fields(&out, &record, event);
		CHECK_HAS(take_output(), event->format.fields->name);
	}
}

TEST_OURS(each_case_prints_what_c_says)
{
	for_each_case(check_whole);
}

TEST_OURS(formats_cut_at_every_length)
{
	for_each_case(check_cut_formats);
}

TEST_OURS(records_cut_at_every_length)
{
	for_each_case(check_cut_records);
}
