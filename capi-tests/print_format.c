/* An event's own print format: conversions, expressions and the kernel's helpers. */
#include "sample.h"

TEST(integers)
{
	PRINTS("-5 -5 4294967291 deadbeef DEADBEEF 17620", "%d %i %u %x %X %o", REC->i, REC->i, REC->i, REC->u, REC->u, REC->port);
	PRINTS("-1234567890123 18446744071578845456 ffffffff81000110 -1234567890123 18446742839141661493 fffffee08e04fb35", "%ld %lu %lx %lld %llu %Lx", REC->big, REC->ip, REC->ip, REC->big, REC->big, REC->big);
	PRINTS("-2 65534 200 -56 ef", "%hd %hu %hhu %hhd %hhx", REC->s, REC->s, REC->b, REC->b, REC->u);
	PRINTS("18446744071578845456 -1234567890123 ffffffff81000110", "%zu %zd %zx", REC->ip, REC->big, REC->ip);
	PRINTS("-1912276171 81000110", "%d %x", REC->big, REC->ip);
	PRINTS("Ay", "%c%c", REC->c, REC->flags ? 'y' : 'n');
}

TEST(flags_width_and_precision)
{
	PRINTS("[   -5][-5   ][-0005][-005][    -005]", "[%5d][%-5d][%05d][%.3d][%8.3d]", REC->i, REC->i, REC->i, REC->i, REC->i);
	PRINTS("[0x1f90][0x00001f90][017620][0000000000000005]", "[%#x][%#010x][%#o][%016llx]", REC->port, REC->port, REC->port, REC->flags);
	/* The kernel, unlike the C library, prints a zero at any precision. */
	PRINTS(is_ours() ? "[0][0]" : "[0][]", "[%#lx][%.0lu]", REC->zero, REC->zero);
	PRINTS("[    bash][bash    ][ba][   sda]", "[%8s][%-8s][%.2s][%6.3s]", REC->comm, REC->comm, REC->comm, __get_str(name));
	PRINTS("[  -5][bas][   ab]", "[%*d][%.*s][%*s]", 4, REC->i, 3, REC->comm, REC->flags, "ab");
}

TEST(literal_text)
{
	PRINTS("100% sure", "100%% sure");
	PRINTS("a\tb\\c \"q\"\nend", "a\tb\\c \"q\"\nend");
	PRINTS("one two 3", "one " "two %d", 3);
	PRINTS("", "");
	PRINTS("line\n", "line\n");
	PRINTS("-5", "%d", REC->i, REC->u);
}

TEST(strings)
{
	PRINTS("bash sda1 near", "%s %s %s", REC->comm, __get_str(name), __get_rel_str(rel));
	PRINTS("hello", "%s", REC->str);
	PRINTS("ffff888012345678", "%s", REC->ptr);
	PRINTS("lit bash", "%s %s", "lit", REC->i < 0 || REC->u ? REC->comm : "none");
	PRINTS("b", "%s", REC->zero ? "a" : REC->flags ? "b" : "c");
}

TEST(a_full_array_needs_no_terminator)
{
	struct tep_record *record = rich_record();

	add_rich("\"%s|\", REC->comm");
	put_bytes(record, 32, "0123456789abcdef", 16);
	CHECK_STR(info(record), "0123456789abcdef|");
}

TEST(expressions)
{
	PRINTS("8081 8079 16160 2693 2", "%u %u %u %u %u", REC->port + 1, REC->port - 1, REC->port * 2, REC->port / 3, REC->port % 7);
	PRINTS("dead 50 ef d 21524110", "%x %x %x %x %x", REC->u >> 16, REC->flags << 4, REC->u & 0xff, REC->flags | 8, ~REC->u);
	PRINTS("100101", "%d%d%d%d%d%d", REC->b == 200, REC->b != 200, REC->b < 200, REC->b <= 200, REC->b > 200, REC->b >= 200);
	PRINTS("011", "%d%d%d", REC->b && REC->zero, REC->b || REC->zero, !REC->zero);
	PRINTS("14 20", "%d %d", 2 + 3 * 4, (2 + 3) * 4);
	PRINTS("8 16 10", "%d %d %d", 010, 0x10, 10UL);
	PRINTS("1 333 27", "%u %u %u", REC->words[0], REC->words[2], REC->mac[1]);
	PRINTS("ef beef 81000110", "%x %x %llx", (u8)REC->u, (unsigned short)REC->u, (unsigned int)REC->ip);
	PRINTS("4 8", "%d %d", sizeof(int), sizeof(unsigned long));
	PRINTS("8", "%u", __get_dynamic_array_len(list));
	PRINTS("1234", "%d", REC->common_pid);
	PRINTS("1", "%d", __builtin_expect(!!(REC->flags), 0));
}

TEST(an_identifier_may_be_a_kernel_symbol)
{
	PRINTS("10", "%lx", REC->ip - alpha);
}

TEST(pointers_and_symbols)
{
	PRINTS("0xffff888012345678 (nil)", "%p %p", REC->ptr, REC->zero);
	PRINTS("alpha alpha+0x10 alpha alpha+0x10", "%ps %pS %pf %pF", REC->ip, REC->ip, REC->ip, REC->ip);
	PRINTS("0xffff888012345678 0x0", "%ps %pS", (void *)REC->ptr, (void *)REC->zero);
	PRINTS("beta+0x0 mod_func", "%pS %ps", 0xffffffff81000200, 0xffffffffc0000004);
}

TEST(network_addresses)
{
	PRINTS("00:1b:21:aa:bb:0c 001b21aabb0c 0c:bb:aa:21:1b:00 00-1b-21-aa-bb-0c", "%pM %pm %pMR %pMF", REC->mac, REC->mac, REC->mac, REC->mac);
	PRINTS("192.168.1.7 192.168.001.007", "%pI4 %pi4", REC->ip4, REC->ip4);
	PRINTS("2001:0db8:0000:0000:0000:0000:0000:0a01 20010db8000000000000000000000a01 2001:db8::a01", "%pI6 %pi6 %pI6c", REC->ip6, REC->ip6, REC->ip6);
	PRINTS("20010db8-0000-0000-0000-000000000a01 20010DB8-0000-0000-0000-000000000A01", "%pU %pUB", REC->ip6, REC->ip6);
	PRINTS("b80d0120-0000-0000-0000-000000000a01 B80D0120-0000-0000-0000-000000000A01", "%pUl %pUL", REC->ip6, REC->ip6);
}

TEST(flag_tables)
{
	PRINTS("A|C", "%s", __print_flags(REC->flags, "|", { 1, "A" }, { 2, "B" }, { 4, "C" }));
	PRINTS("C, A", "%s", __print_flags(REC->flags, ", ", { 4, "C" }, { 1, "A" }));
	PRINTS("D|0xc0", "%s", __print_flags(REC->b, "|", { 8, "D" }));
	PRINTS("0x5", "%s", __print_flags(REC->flags, "|", { 2, "B" }));
	PRINTS("AC", "%s", __print_flags(REC->flags, "|", { 5, "AC" }, { 1, "A" }));
	PRINTS("[]", "[%s]", __print_flags(REC->zero, "|", { 1, "A" }));
	PRINTS("AC", "%s", __print_flags(REC->flags, "", { 1 << 0, "A" }, { (1UL << 2), "C" }));
}

TEST(symbol_tables)
{
	PRINTS("five", "%s", __print_symbolic(REC->flags, { 4, "four" }, { 5, "five" }, { 5, "again" }));
	PRINTS("0xc8", "%s", __print_symbolic(REC->b, { 4, "four" }));
	PRINTS("none", "%s", __print_symbolic(REC->zero, { 0, "none" }));
	PRINTS("[six   ]", "[%-6s]", __print_symbolic(REC->flags + 1, { 2 + 4, "six" }));
}

TEST(arrays)
{
	PRINTS("00 1b 21 aa bb 0c 001b21", "%s %s", __print_hex(REC->mac, 6), __print_hex_str(REC->mac, 3));
	PRINTS("07 00 00 00 00 10 00 00", "%s", __print_hex(__get_dynamic_array(list), __get_dynamic_array_len(list)));
	PRINTS("[]", "[%s]", __print_hex(REC->mac, 0));
	PRINTS("{0x1,0x16,0x14d}", "%s", __print_array(REC->words, 3, 4));
	PRINTS("{0x0,0x1b}", "%s", __print_array(REC->mac, 2, 1));
	PRINTS("{0x7,0x1000}", "%s", __print_array(__get_dynamic_array(list), __get_dynamic_array_len(list) / 4, 4));
	PRINTS("{0x7,0x1000}", "%s", __print_dynamic_array(list, 4));
	PRINTS("00000001,0000002f", "%s", __get_bitmask(mask));
	PRINTS("0-3,5,32", "%s", __get_cpumask(mask));
}

TEST(stack_traces)
{
	struct tep_record *record = new_record(1, 40);

	add_sample_tables();
	add_event("test", "stack", 1, FIELD("__data_loc unsigned long[] stack", 8, 4, 0),
		  "\"%s\", __get_stacktrace(stack)");
	put_number(record, 8, 4, 24 << 16 | 16);
	put_number(record, 16, 8, 2);
	put_number(record, 24, 8, ALPHA + 4);
	put_number(record, 32, 8, BETA);
	CHECK_STR(info(record), "\n=> alpha+0x4\n=> beta+0x0\n");
}

TEST(symbols_may_come_after_the_first_print)
{
	add_rich("\"%ps\", REC->ip");
	CHECK_STR(info(rich_record()), "0xffffffff81000110");
	if (is_ours()) {
		add_sample_tables();
		CHECK_STR(info(rich_record()), "alpha");
	}
}

TEST_OURS(values_follow_the_rules_of_c)
{
	PRINTS("-2 -5 -2", "%d %lld %d", REC->s, (long long)REC->i, REC->i / 2);
	PRINTS("1 4", "%d %d", REC->i < 0, REC->flags ^ 1);
	PRINTS("5", "%d", 10 - 3 - 2);
	PRINTS("12", "%d", sizeof(REC->words));
	PRINTS("six", "%s", __print_symbolic(REC->flags + 1, { 2 * 3, "six" }));
}

TEST_OURS(conversions_follow_the_kernel)
{
	PRINTS("+5  5", "%+d % d", REC->flags, REC->flags);
	PRINTS("[  0xffff888012345678]", "[%20p]", REC->ptr);
	PRINTS("00 1b 21", "%*ph", 3, REC->mac);
	PRINTS("[  A|C]", "[%5s]", __print_flags(REC->flags, "|", { 1, "A" }, { 4, "C" }));
}

TEST_OURS(nothing_is_invented)
{
	PRINTS("? -5", "%d %d", REC->flags + UNDEFINED, REC->i);
	PRINTS("0x0", "%s", __print_symbolic(REC->zero, { UNDEFINED, "guess" }));
	PRINTS("helper(5) -5", "%s %d", helper(REC->flags), REC->i);
	PRINTS("? ? -5", "%lu %lu %d", REC->flags / REC->zero, REC->flags % REC->zero, REC->i);
}
