/* Reading the script, and the life of the objects that its calls share. */
#include "calls.h"

struct tep_handle *tep;
struct tep_event *event;
struct tep_format_field *field;
struct tep_event_filter *filter, *other_filter;
struct trace_seq seq;

struct slice {
	const unsigned char *data;
	size_t size;
};

static struct slice script;
static struct blob blobs[PARTS];
static int depth;

unsigned next(void)
{
	if (!script.size)
		return 0;
	script.size--;
	return *script.data++;
}

uint64_t number(void)
{
	static const uint64_t extremes[] = {
		4096, 65535, 65536, INT32_MAX, 1U << 31, UINT32_MAX, INT64_MAX, 1ULL << 63, -2, -1,
	};
	unsigned choice = next();
	uint64_t value = 0;

	if (choice < 200)
		return choice;
	if (choice < 200 + COUNT(extremes))
		return extremes[choice - 200];
	if (choice - 210 + sizeof(value) <= blobs[RECORD].size)
		memcpy(&value, blobs[RECORD].bytes + choice - 210, sizeof(value));
	return value;
}

struct blob *blob(enum part usual)
{
	unsigned choice = next();

	return &blobs[choice < 224 ? usual : choice % PARTS];
}

const char *name(void)
{
	switch (next() % 8) {
	case 0: return field ? field->name : "common_pid";
	case 1: return event ? event->name : "print";
	case 2: return event ? event->system : "ftrace";
	case 3: return NULL;
	case 4: return "";
	case 5: return "helper";
	default: return blob(NAME)->string;
	}
}

struct tep_record new_record(void)
{
	unsigned choice = next();
	struct blob *source = &blobs[choice & 1 ? RECORD_2 : RECORD];
	size_t size = choice & 2 ? next() % (source->size + 1) : source->size;
	struct tep_record record = { .ts = number(), .cpu = choice >> 3, .size = size };

	record.data = memcpy(malloc(size), source->bytes, size);
	if (!(choice & 4) && event && size >= 2) {
		uint16_t id = event->id;

		id = tep_read_number(tep, &id, 2);
		memcpy(record.data, &id, 2);
	}
	return record;
}

struct tep_record new_getter_record(void)
{
	struct tep_record record = new_record();
	int page = tep_get_sub_buffer_data_size(tep) ? tep_get_sub_buffer_size(tep) : 0;
	size_t largest = page < 0 || page > 4096 || tep_get_page_size(tep) > 4096 ? 1 << 20 : 4096;

	if (record.size < 8) {
		void *start = record.data;

		record.data = memcpy(calloc(largest, 1), start, record.size);
		free(start);
	}
	return record;
}

void touch(const void *data, size_t size)
{
	if (size)
		(void)(((const volatile char *)data)[0] + ((const volatile char *)data)[size - 1]);
}

void touch_string(const char *text)
{
	if (text)
		touch(text, strlen(text) + 1);
}

void select_plugin(size_t index);
int tep_plugin_loader(struct tep_handle *);
int tep_plugin_unloader(struct tep_handle *);

static bool has_plugin;

static void unload_plugin(void)
{
	if (has_plugin)
		tep_plugin_unloader(tep);
	has_plugin = false;
}

void change_plugin(size_t index)
{
	/* A plugin must not be unloaded while it prints. */
	if (depth)
		return;
	unload_plugin();
	select_plugin(index);
	tep_plugin_loader(tep);
	has_plugin = true;
}

/* The old handle lives on in its filter, which then serves for copying between handles. */
static void renew_handle(void)
{
	unload_plugin();
	tep_free(tep);
	tep_filter_free(other_filter);
	other_filter = filter;
	tep = tep_alloc();
	filter = tep_filter_alloc(tep);
	event = NULL;
	field = NULL;
}

static void run_call(void)
{
	static void (*const calls[])(void) = {
		configure, parse_event, parse_table, register_one, set_callback, find_event, find_name,
		walk_event, read_fields, print_record, print_fields, use_seq, change_filter, use_filter,
		read_page, renew_handle,
	};
	void (*call)(void) = calls[next() % COUNT(calls)];

	/* A callback must not free what the call around it is using. */
	if (!depth || call != renew_handle)
		call();
}

void reenter(void)
{
	if (depth >= 3 || !script.size)
		return;
	depth++;
	run_call();
	depth--;
}

/* `parts` is the script, then one slice for each `enum part`. */
void run_c_calls(const struct slice *parts)
{
	script = *parts++;
	for (int i = 0; i < PARTS; i++) {
		size_t size = blobs[i].size = parts[i].size;

		blobs[i].bytes = memcpy(malloc(size), parts[i].data, size);
		blobs[i].string = strndup(blobs[i].bytes, size);
	}
	trace_seq_init(&seq);
	renew_handle();

	while (script.size) {
		run_call();
		assert(seq.len < seq.buffer_size);
		if (seq.len > 1 << 16)
			trace_seq_reset(&seq);
	}

	trace_seq_destroy(&seq);
	unload_plugin();
	tep_free(tep);
	tep_filter_free(filter);
	tep_filter_free(other_filter);
	tep = NULL;
	filter = other_filter = NULL;
	for (int i = 0; i < PARTS; i++) {
		free(blobs[i].bytes);
		free(blobs[i].string);
	}
}
