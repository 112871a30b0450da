/* Ring-buffer pages, in both byte orders and both long sizes. */
#include <kbuffer.h>

#include "sample.h"

#define START_TIME 5000000000ULL
#define MISSED (1U << 31)
#define MISSED_STORED (1U << 30)

static _Alignas(8) unsigned char page[4096];
static struct kbuffer *kbuf;
static bool big_endian;
/* The commit field's width, the page header's size, and the bytes of events so far. */
static int long_size, head, used;

static void store(int offset, int size, uint64_t value)
{
	for (int i = 0; i < size; i++)
		page[offset + (big_endian ? size - 1 - i : i)] = value >> 8 * i;
}

static void commit(uint32_t flags)
{
	store(8, long_size, used | flags);
}

static void word(uint32_t value)
{
	store(head + used, 4, value);
	used += 4;
}

static void header(uint32_t type, uint32_t delta)
{
	word(big_endian ? type << 27 | delta : delta << 5 | type);
}

static void payload(char mark, int size)
{
	memset(page + head + used, mark, size);
	used += size;
}

static void event(char mark, int size, uint32_t delta)
{
	header(size <= 112 ? size / 4 : 0, delta);
	if (size > 112)
		word(size + 4);
	payload(mark, size);
}

static void time_record(int type, uint64_t time)
{
	header(type, time & ((1 << 27) - 1));
	word(time >> 27);
}

static void load(void)
{
	commit(0);
	CHECK_INT(kbuffer_load_subbuffer(kbuf, page), 0);
}

static void three_events(void)
{
	event('a', 8, 1);
	event('b', 200, 2);
	event('c', 112, 3);
	load();
}

/* "mark/size@time" of each event from the cursor on, with times counted from START_TIME. */
static const char *walk(struct kbuffer *cursor)
{
	unsigned long long ts;

	for (char *data = kbuffer_read_event(cursor, &ts); data; data = kbuffer_next_event(cursor, &ts))
		trace_seq_printf(&out, " %c/%d@%lld", *data, kbuffer_event_size(cursor), (long long)(ts - START_TIME));
	return take_output();
}

static void on_every_machine(void (*check)(void))
{
	for (int machine = 0; machine < 4; machine++) {
		big_endian = machine & 1;
		long_size = machine & 2 ? 8 : 4;
		head = 8 + long_size;
		used = 0;
		memset(page, 0, sizeof(page));
		store(0, 8, START_TIME);
		REQUIRE(kbuf = kbuffer_alloc(long_size == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
					     big_endian ? KBUFFER_ENDIAN_BIG : KBUFFER_ENDIAN_LITTLE));
		check();
		kbuffer_free(kbuf);
	}
}

#define PAGE_TEST(kind, name)              \
	static void name(void);            \
	kind(name)                         \
	{                                  \
		on_every_machine(name);    \
	}                                  \
	static void name(void)

PAGE_TEST(TEST, short_and_long_events)
{
	three_events();
	CHECK_STR(walk(kbuf), " a/8@1 b/200@3 c/112@6");
	CHECK(!kbuffer_next_event(kbuf, NULL));
	CHECK(!kbuffer_read_event(kbuf, NULL));
}

PAGE_TEST(TEST, positions_and_sizes)
{
	three_events();
	CHECK(kbuffer_subbuffer(kbuf) == page);
	CHECK_INT(kbuffer_subbuffer_size(kbuf), 12 + 208 + 116);
	CHECK_INT(kbuffer_subbuf_timestamp(kbuf, page), START_TIME);
	CHECK_INT(kbuffer_start_of_data(kbuf), head);
	CHECK(kbuffer_read_event(kbuf, NULL) == page + head + 4);
	CHECK(kbuffer_read_event(kbuf, NULL) == page + head + 4);
	CHECK_INT(kbuffer_curr_size(kbuf), 12);
	CHECK(kbuffer_next_event(kbuf, NULL) == page + head + 20);
	CHECK_INT(kbuffer_curr_index(kbuf), 12);
	CHECK_INT(kbuffer_curr_offset(kbuf), head + 12);
	CHECK_INT(kbuffer_curr_size(kbuf), 208);
	CHECK_INT(kbuffer_event_size(kbuf), 200);
	CHECK_INT(kbuffer_timestamp(kbuf), START_TIME + 3);
	CHECK_INT(kbuffer_ptr_delta(kbuf, page + head + 12), 2);
}

PAGE_TEST(TEST, an_empty_page)
{
	load();
	CHECK_STR(walk(kbuf), "");
	CHECK_INT(kbuffer_subbuffer_size(kbuf), 0);
	CHECK_INT(kbuffer_timestamp(kbuf), START_TIME);
}

PAGE_TEST(TEST, time_records_and_padding_are_skipped)
{
	time_record(KBUFFER_TYPE_TIME_EXTEND, 1ULL << 33 | 5);
	event('a', 4, 1);
	header(KBUFFER_TYPE_PADDING, 1);
	word(12);
	payload('x', 8);
	event('b', 4, 1);
	time_record(KBUFFER_TYPE_TIME_STAMP, START_TIME + 100);
	event('c', 4, 0);
	load();
	CHECK_INT(kbuffer_start_of_data(kbuf), head + 8);
	CHECK_INT(kbuffer_curr_index(kbuf), 8);
	CHECK_STR(walk(kbuf), " a/4@8589934598 b/4@8589934600 c/4@100");
}

PAGE_TEST(TEST, lost_events_are_told_at_the_start_only)
{
	three_events();
	CHECK_INT(kbuffer_missed_events(kbuf), 0);
	commit(MISSED);
	kbuffer_load_subbuffer(kbuf, page);
	CHECK_INT(kbuffer_missed_events(kbuf), -1);
	commit(MISSED | MISSED_STORED);
	store(head + used, long_size, 4321);
	kbuffer_load_subbuffer(kbuf, page);
	CHECK_INT(kbuffer_missed_events(kbuf), 4321);
	CHECK_INT(kbuffer_subbuffer_size(kbuf), used);
	kbuffer_next_event(kbuf, NULL);
	CHECK_INT(kbuffer_missed_events(kbuf), 0);
}

PAGE_TEST(TEST, reading_at_an_offset_restarts_the_page)
{
	unsigned long long ts;

	three_events();
	CHECK(kbuffer_read_at_offset(kbuf, head + 13, &ts) == page + head + 224);
	CHECK_INT(ts, START_TIME + 6);
	CHECK(kbuffer_read_at_offset(kbuf, head + 12, NULL) == page + head + 20);
	CHECK_STR(walk(kbuf), " b/200@3 c/112@6");
	CHECK(kbuffer_read_at_offset(kbuf, 0, &ts) == page + head + 4);
	CHECK_INT(ts, START_TIME + 1);
	CHECK(!kbuffer_read_at_offset(kbuf, 4000, &ts));
}

PAGE_TEST(TEST, a_live_page_is_refreshed_not_copied)
{
	event('a', 4, 1);
	load();
	event('b', 4, 1);
	commit(0);
	CHECK_INT(kbuffer_refresh(kbuf), 0);
	CHECK_STR(walk(kbuf), " a/4@1 b/4@2");
	event('c', 8, 1);
	commit(0);
	CHECK_STR(walk(kbuf), "");
	CHECK_INT(kbuffer_refresh(kbuf), 0);
	CHECK_INT(kbuffer_subbuffer_size(kbuf), used);
	CHECK_STR(walk(kbuf), " c/8@3");
}

PAGE_TEST(TEST, a_duplicate_has_its_own_cursor)
{
	struct kbuffer *copy;

	three_events();
	kbuffer_next_event(kbuf, NULL);
	REQUIRE(copy = kbuffer_dup(kbuf));
	CHECK(kbuffer_subbuffer(copy) == page);
	CHECK_STR(walk(copy), " b/200@3 c/112@6");
	kbuffer_free(copy);
	CHECK_INT(kbuffer_curr_index(kbuf), 12);
}

static const char *walk_copy(unsigned char *copy)
{
	struct kbuffer *reader = kbuffer_dup(kbuf);
	const char *events;

	kbuffer_load_subbuffer(reader, copy);
	events = walk(reader);
	kbuffer_free(reader);
	return events;
}

PAGE_TEST(TEST, a_page_is_copied_in_parts)
{
	static _Alignas(8) unsigned char copy[4096];

	three_events();
	CHECK_INT(kbuffer_read_buffer(kbuf, copy, head + 230), 220);
	CHECK_STR(walk_copy(copy), " a/8@1 b/200@3");
	CHECK_INT(kbuffer_read_buffer(kbuf, copy, sizeof(copy)), 336);
	CHECK_STR(walk_copy(copy), " c/112@6");
	CHECK_INT(kbuffer_read_buffer(kbuf, copy, sizeof(copy)), 0);
}

PAGE_TEST(TEST, too_small_a_buffer_takes_no_event)
{
	unsigned char copy[64];

	three_events();
	kbuffer_next_event(kbuf, NULL);
	CHECK_INT(kbuffer_read_buffer(kbuf, copy, sizeof(copy)), -1);
	CHECK_INT(kbuffer_read_buffer(kbuf, copy, 4), -1);
}

PAGE_TEST(TEST, the_raw_walk_shows_every_record)
{
	struct kbuffer_raw_info raw = { .next = page + head };

	event('a', 8, 1);
	time_record(KBUFFER_TYPE_TIME_EXTEND, 1ULL << 30);
	event('b', 200, 2);
	load();
	for (int i = 0; i < 9 && kbuffer_raw_get(kbuf, page, &raw); i++)
		trace_seq_printf(&out, " %d/%d+%llu>%d", raw.type, raw.length, raw.delta,
				 (int)((unsigned char *)raw.next - page - head));
	CHECK_STR(take_output(), " 2/8+1>12 30/0+1073741824>20 0/200+2>228");
	CHECK(!kbuffer_raw_get(kbuf, NULL, &raw));
	if (is_ours())
		CHECK(!kbuffer_raw_get(kbuf, page, NULL));
	CHECK(!kbuffer_raw_get(NULL, page, &raw));
}

PAGE_TEST(TEST, one_record_is_translated_without_a_page)
{
	int swap = big_endian != tep_is_bigendian();
	unsigned int size = 0;

	three_events();
	CHECK(kbuffer_translate_data(swap, page + head, &size) == page + head + 4);
	CHECK_INT(size, 8);
	CHECK(kbuffer_translate_data(swap, page + head + 12, &size) == page + head + 20);
	CHECK_INT(size, 200);
	time_record(KBUFFER_TYPE_TIME_EXTEND, 1);
	CHECK(!kbuffer_translate_data(swap, page + head + used - 8, &size));
}

/* Before Linux 2.6.31, a header had 2 bits of type and 3 of length. */
static void old_header(uint32_t type, uint32_t words, uint32_t delta)
{
	word(big_endian ? type << 30 | words << 27 | delta : delta << 5 | words << 2 | type);
}

PAGE_TEST(TEST, the_old_format)
{
	enum { EXTEND = 1, DATA = 3 };

	/* 1.9.0 looks for the type of a big-endian header one bit too low. */
	if (big_endian && !is_ours())
		return;
	kbuffer_set_old_format(kbuf);
	old_header(DATA, 2, 1);
	payload('a', 8);
	old_header(EXTEND, 0, 2);
	word(1);
	old_header(DATA, 0, 3);
	word(44);
	payload('b', 40);
	load();
	CHECK_STR(walk(kbuf), " a/8@1 b/40@134217734");
}

TEST(the_hosts_own_layout)
{
	uint64_t native[4] = { START_TIME };

	REQUIRE(kbuf = kbuffer_alloc(KBUFFER_LSIZE_SAME_AS_HOST, KBUFFER_ENDIAN_SAME_AS_HOST));
	CHECK_INT(kbuffer_load_subbuffer(kbuf, native), 0);
	CHECK_INT(kbuffer_timestamp(kbuf), START_TIME);
	/* A 32-bit program may run on a 64-bit kernel. */
	CHECK(kbuffer_start_of_data(kbuf) == 16 || (sizeof(long) == 4 && kbuffer_start_of_data(kbuf) == 12));
	kbuffer_free(kbuf);
}

TEST(bad_calls)
{
	CHECK(!kbuffer_alloc(9, KBUFFER_ENDIAN_BIG));
	CHECK(!kbuffer_alloc(KBUFFER_LSIZE_4, 9));
	REQUIRE(kbuf = kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_BIG));
	CHECK(!kbuffer_subbuffer(kbuf));
	CHECK(!kbuffer_read_event(kbuf, NULL));
	CHECK(!kbuffer_next_event(kbuf, NULL));
	CHECK_INT(kbuffer_refresh(kbuf), -1);
	CHECK_INT(kbuffer_load_subbuffer(kbuf, NULL), -1);
	kbuffer_free(kbuf);
	CHECK_INT(kbuffer_load_subbuffer(NULL, page), -1);
	CHECK_INT(kbuffer_refresh(NULL), -1);
	CHECK(!kbuffer_read_event(NULL, NULL));
	CHECK(!kbuffer_next_event(NULL, NULL));
	kbuffer_free(NULL);
}

PAGE_TEST(TEST_OURS, no_event_reaches_past_the_commit)
{
	three_events();
	for (int cut = 0; cut < used; cut += 4) {
		unsigned char *copy;

		store(8, long_size, cut);
		copy = against_guard_page(GUARD_RECORD, page, head + cut);
		kbuffer_load_subbuffer(kbuf, copy);
		CHECK_STR(walk(kbuf), cut < 12 ? "" : cut < 220 ? " a/8@1" : " a/8@1 b/200@3");
	}
}

PAGE_TEST(TEST_OURS, a_handles_kbuffer_stays_inside_the_page)
{
	char *layout;

	REQUIRE(asprintf(&layout, FIELD(" u64 timestamp", 0, 8, 0) FIELD(" local_t commit", 8, %d, 1)
			 FIELD(" char data", %d, %d, 1), long_size, head, 4096 - head) > 0);
	renew_handle();
	tep_set_long_size(tep, long_size);
	tep_set_file_bigendian(tep, big_endian);
	tep_parse_header_page(tep, layout, strlen(layout), long_size);
	free(layout);
	kbuffer_free(kbuf);
	REQUIRE(kbuf = tep_kbuffer(tep));
	while (head + used + 8 <= 4096)
		event('a', 4, 0);
	store(8, long_size, 100000 | MISSED | MISSED_STORED);
	kbuffer_load_subbuffer(kbuf, against_guard_page(GUARD_RECORD, page, 4096));
	CHECK(strlen(walk(kbuf)) <= 510 * strlen(" a/4@0"));
}
