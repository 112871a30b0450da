/* Kernel symbols: kallsyms, the resolver, and addresses of an earlier boot. */
#include <limits.h>
#include <pthread.h>

#include "sample.h"

static const char *function(unsigned long long address)
{
	return tep_find_function(tep, address);
}

TEST(an_address_belongs_to_the_symbol_below_it)
{
	errno = EIO;
	CHECK_INT(tep_parse_kallsyms(tep, sample_kallsyms), 0);
	CHECK_INT(errno, 0);
	CHECK_INT(tep_get_function_count(tep), 6);
	CHECK_STR(function(ALPHA), "alpha");
	CHECK_STR(function(BETA - 1), "alpha");
	CHECK_STR(function(MOD_FUNC + 8), "mod_func");
	CHECK_STR(function(0x1000), NULL);
	CHECK_INT(tep_find_function_address(tep, BETA + 9), BETA);
	CHECK_INT(tep_find_function_address(tep, 0x1000), 0);
}

TEST(the_highest_symbol_matches_only_its_own_address)
{
	add_sample_tables();
	CHECK_STR(function(MOD_FUNC + 0x100), "mod_last");
	CHECK_STR(function(MOD_FUNC + 0x101), NULL);
}

TEST(an_empty_table)
{
	CHECK_STR(function(ALPHA), NULL);
	CAPTURE(tep_print_funcs(tep));
	CHECK_STR(captured_out, "");
}

TEST(name_start_and_size)
{
	unsigned long long start = 1;
	const char *name = "unset";
	unsigned long size = 1;

	add_sample_tables();
	CHECK_INT(tep_find_function_info(tep, 0x1000, &name, &start, &size), 0);
	CHECK_STR(name, "unset");
	CHECK_INT(tep_find_function_info(tep, ALPHA + 5, &name, &start, &size), 1);
	CHECK_STR(name, "alpha");
	CHECK_INT(start, ALPHA);
	CHECK_INT(size, 0x100);
	CHECK_INT(tep_find_function_info(tep, ALPHA + 5, NULL, NULL, NULL), 1);
}

TEST(absolute_and_mapping_symbols_are_skipped)
{
	CHECK_INT(tep_parse_kallsyms(tep, "100 T first\n110 A abs\n120 a abs2\n130 t $x\n200 D last\n"), 0);
	CHECK_INT(tep_get_function_count(tep), 2);
	CHECK_STR(function(0x140), "first");
}

TEST(far_past_a_modules_function_only_marked_data_has_no_name)
{
	tep_parse_kallsyms(tep, "100000 t plain\t[a]\n200000 t arm\t[b]\n200040 t $d\t[b]\n300000 t end\t[c]\n");
	CHECK_STR(function(0x150000), "plain");
	CHECK_STR(function(0x200080), "arm");
	CHECK_STR(function(0x250000), is_ours() ? NULL : "arm");
}

TEST_OURS(a_bad_line_costs_no_other_symbol)
{
	CHECK_INT(tep_parse_kallsyms(tep, "100 T first\n200 T second\nnonsense\n300 T third\n"), -1);
	CHECK_INT(tep_get_function_count(tep), 3);
	CHECK_STR(function(0x100), "first");
	CHECK_STR(function(0x300), "third");
}

TEST(a_line_without_a_type_is_no_error)
{
	CHECK_INT(tep_parse_kallsyms(tep, "100 T first\n200   note\t[mod]\n300 t third\t[mod]\n"), 0);
	CHECK_STR(function(0x300), "third");
}

TEST_OURS(constant_strings_have_moved_since_the_last_boot)
{
	struct tep_record *record = rich_record();

	add_sample_tables();
	add_rich("\"%s\", REC->str");
	CHECK_INT(tep_parse_last_boot_info(tep, "ffffffff83000000\t[kernel]\n"), 0);
	put_number(record, 112, 8, GREETING + 0x2000000);
	CHECK_STR(info(record), "hello");
}

TEST(empty_kallsyms)
{
	CHECK_INT(tep_parse_kallsyms(tep, ""), 0);
	CHECK_INT(tep_get_function_count(tep), 0);
}

TEST(among_aliases_an_inner_address_gives_the_first)
{
	tep_parse_kallsyms(tep, "100 T first\n100 T second\n100 T third\n200 T end\n");
	CHECK_STR(function(0x101), "first");
}

TEST(functions_are_copied_and_listed_by_address)
{
	char name[] = "late", module[] = "mod";

	CHECK_INT(tep_register_function(tep, name, 0x2000, module), 0);
	CHECK_INT(tep_register_function(tep, "early", 0x1000, NULL), 0);
	name[0] = module[0] = 'x';
	tep_parse_kallsyms(tep, "3000 t parsed\t[other]\n");
	CHECK_INT(tep_get_function_count(tep), 3);
	CAPTURE(tep_print_funcs(tep));
	CHECK_STR(captured_out, "0000000000001000 early\n0000000000002000 late [mod]\n0000000000003000 parsed [other]\n");
}

TEST_OURS(functions_may_be_added_after_a_lookup)
{
	const char *held;

	add_sample_tables();
	held = function(ALPHA + 0x90);
	CHECK_INT(tep_register_function(tep, "inserted", ALPHA + 0x80, NULL), 0);
	CHECK_STR(function(ALPHA + 0x90), "inserted");
	CHECK_STR(function(BETA), "beta");
	CHECK_STR(held, "alpha");
}

static char *resolve(void *name, unsigned long long *address, char **module)
{
	if (*address < 0x1000)
		return NULL;
	*address &= ~0xfffULL;
	*module = NULL;
	return *(char **)name;
}

TEST(a_resolver_replaces_the_table_and_is_asked_each_time)
{
	char *answer = "first";
	unsigned long long start;
	unsigned long size = 1;
	const char *name;

	add_sample_tables();
	tep_register_function(tep, "low", 0x10, NULL);
	add_rich("\"%pS\", REC->ip");
	CHECK_STR(info(rich_record()), "alpha+0x10");
	CHECK_INT(tep_set_function_resolver(tep, resolve, &answer), 0);
	CHECK(function(ALPHA) == answer);
	CHECK_STR(function(0x10), NULL);
	CHECK_INT(tep_find_function_address(tep, 0x5123), 0x5000);
	CHECK_INT(tep_find_function_info(tep, 0x5123, &name, &start, &size), 1);
	CHECK_INT(start, 0x5000);
	CHECK_INT(size, 0);
	CHECK_STR(info(rich_record()), "first+0x110");
	answer = "second";
	CHECK_STR(info(rich_record()), "second+0x110");
	tep_reset_function_resolver(tep);
	CHECK_STR(info(rich_record()), "alpha+0x10");
}

#define OLD_TEXT 0xffffffff9a000000ULL
#define OLD_MODULE 0xffffffffc0500000ULL

static void load_last_boot(void)
{
	static const char modules[] = "mymod 16384 0 - Live 0xffffffffc0000000\n";

	add_sample_tables();
	CHECK_INT(tep_load_modules(tep, against_guard_page(GUARD_TEXT, modules, strlen(modules)),
				   strlen(modules)), 0);
	CHECK_INT(tep_parse_last_boot_info(tep, "ffffffff9a000000\t[kernel]\nffffffffc0500000\tmymod\n"), 0);
}

TEST(lookups_take_addresses_of_the_last_boot)
{
	unsigned long long start;

	load_last_boot();
	CHECK_STR(function(OLD_TEXT + 0x104), "alpha");
	CHECK_STR(function(OLD_MODULE + 4), "mod_func");
	CHECK_INT(tep_find_function_address(tep, OLD_TEXT + 0x104), ALPHA);
	CHECK_INT(tep_find_function_info(tep, OLD_TEXT + 0x104, NULL, &start, NULL), 1);
	CHECK_INT(start, OLD_TEXT + 0x100);
}

TEST(records_of_the_last_boot_print_their_symbols)
{
	struct tep_record *record = rich_record();

	load_last_boot();
	add_rich("\"%ps\", REC->ip");
	put_number(record, 16, 8, OLD_TEXT + 0x204);
	CHECK_STR(info(record), "beta");
}

TEST(the_current_boot_needs_no_shift)
{
	add_sample_tables();
	CHECK_INT(tep_parse_last_boot_info(tep, "# Current\n"), 0);
	CHECK_STR(function(ALPHA), "alpha");
}

TEST(bad_boot_information)
{
	char nonsense[] = "nonsense\n";

	add_sample_tables();
	CHECK_INT(tep_parse_last_boot_info(tep, nonsense), -1);
	CHECK_INT(tep_load_modules(tep, nonsense, strlen(nonsense)), -1);
	CHECK_STR(function(ALPHA), "alpha");
}

static void *load_and_look_up(void *unused __maybe_unused)
{
	add_sample_tables();
	tep_register_function(tep, "unordered", 0x100, NULL);
	CHECK_STR(function(ALPHA), "alpha");
	CHECK_STR(function(0x100), "unordered");
	CHECK_STR(tep_data_comm_from_pid(tep, 1), "init");
	renew_handle();
	return NULL;
}

TEST(tables_fit_a_small_stack)
{
	size_t size = 32 << 10;
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	REQUIRE(!pthread_attr_setstacksize(&small, size < (size_t)PTHREAD_STACK_MIN ? (size_t)PTHREAD_STACK_MIN : size));
	REQUIRE(!pthread_create(&thread, &small, load_and_look_up, NULL));
	pthread_join(thread, NULL);
}
