/* The tree in print_fmt.args, which perf and plugins walk. */
#include <pthread.h>

#include "sample.h"

static void describe(const struct tep_print_arg *arg);

static void describe_node(const char *label, const struct tep_print_arg *first,
			  const struct tep_print_arg *second, const struct tep_print_arg *third)
{
	const struct tep_print_arg *children[] = { first, second, third };

	trace_seq_printf(&out, "(%s", label);
	for (size_t i = 0; i < COUNT(children) && children[i]; i++) {
		trace_seq_putc(&out, ' ');
		describe(children[i]);
	}
	trace_seq_putc(&out, ')');
}

static void describe_table(const struct tep_print_flag_sym *entry)
{
	/* perf reads the first entry without a check. */
	REQUIRE(entry);
	for (; entry; entry = entry->next)
		trace_seq_printf(&out, "{%s=%s}", entry->value, entry->str);
}

static void describe(const struct tep_print_arg *arg)
{
	switch (arg->type) {
	case TEP_PRINT_NULL:
		trace_seq_puts(&out, "null");
		break;
	case TEP_PRINT_ATOM:
		trace_seq_printf(&out, "'%s'", arg->atom.atom);
		break;
	case TEP_PRINT_FIELD:
		trace_seq_printf(&out, ".%s", arg->field.name);
		break;
	case TEP_PRINT_FLAGS:
		describe_node("flags", arg->flags.field, NULL, NULL);
		trace_seq_puts(&out, arg->flags.delim);
		describe_table(arg->flags.flags);
		break;
	case TEP_PRINT_SYMBOL:
		describe_node("symbol", arg->symbol.field, NULL, NULL);
		describe_table(arg->symbol.symbols);
		break;
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		describe_node(arg->type == TEP_PRINT_HEX ? "hex" : "hex_str", arg->hex.field,
			      arg->hex.size, NULL);
		break;
	case TEP_PRINT_INT_ARRAY:
		describe_node("int_array", arg->int_array.field, arg->int_array.count,
			      arg->int_array.el_size);
		break;
	case TEP_PRINT_TYPE:
		trace_seq_printf(&out, "<%s>", arg->typecast.type);
		describe(arg->typecast.item);
		break;
	case TEP_PRINT_STRING:
	case TEP_PRINT_BSTRING:
		trace_seq_printf(&out, "string:%s", arg->string.string);
		break;
	case TEP_PRINT_DYNAMIC_ARRAY:
		trace_seq_printf(&out, "array:%s", arg->dynarray.field->name);
		break;
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		trace_seq_printf(&out, "length:%s", arg->dynarray.field->name);
		break;
	case TEP_PRINT_OP:
		/* perf follows both children without a check. */
		REQUIRE(arg->op.left && arg->op.right);
		describe_node(arg->op.op, arg->op.left, arg->op.right, NULL);
		break;
	case TEP_PRINT_FUNC:
		describe_node("call", arg->func.args, arg->func.args ? arg->func.args->next : NULL, NULL);
		break;
	case TEP_PRINT_BITMASK:
		trace_seq_printf(&out, "bitmask:%s", arg->bitmask.bitmask);
		break;
	case TEP_PRINT_CPUMASK:
		trace_seq_printf(&out, "cpumask:%s", arg->bitmask.bitmask);
		break;
	case TEP_PRINT_STACKTRACE:
		trace_seq_printf(&out, "stacktrace:%s", arg->stacktrace.stacktrace);
		break;
	}
}

static const char *tree_of(const char *print)
{
	for (const struct tep_print_arg *arg = add_rich(print)->print_fmt.args; arg; arg = arg->next) {
		describe(arg);
		if (arg->next)
			trace_seq_puts(&out, ", ");
	}
	return take_output();
}

#define TREE(want, ...) check_str(__FILE__, __LINE__, #__VA_ARGS__, tree_of("\"%s\", " #__VA_ARGS__), want)

TEST(leaves)
{
	TREE(".i, .u, '42', '0x1fUL', 'text', 'NAME'", REC->i, (REC->u), 42, 0x1fUL, "text", NAME);
	TREE("'two parts'", "two " "parts");
	TREE("string:name, string:rel", __get_str(name), __get_rel_str(rel));
	TREE("array:list, length:list", __get_dynamic_array(list), __get_dynamic_array_len(list));
	TREE("bitmask:mask, cpumask:mask", __get_bitmask(mask), __get_cpumask(mask));
	TREE("stacktrace:mask", __get_stacktrace(mask));
}

TEST(operators)
{
	TREE("(+ .i (* .u '2'))", REC->i + REC->u * 2);
	TREE("(* (+ .i .u) '2')", (REC->i + REC->u) * 2);
	TREE("(& (>> .u '20') '0xf')", REC->u >> 20 & 0xf);
	TREE("(&& (== .i '1') (!= .u '2'))", REC->i == 1 && REC->u != 2);
	TREE("(! null .i), (~ null .u), (- null .s)", !REC->i, ~REC->u, -REC->s);
	TREE("([ .words '1')", REC->words[1]);
	TREE("(? .i (: 'yes' 'no'))", REC->i ? "yes" : "no");
	TREE("(? (& .flags '4') (: '+' ''))", REC->flags & 4 ? "+" : "");
	TREE("'16', (& .u '7'), <int>(& .u (- '8' '1'))", 1 << 4, REC->u & (8 - 1), (int)(REC->u & (8 - 1)));
}

TEST(casts)
{
	TREE("<unsigned long>.i, <void *>.ip, <u8>(>> .u '8')", (unsigned long)REC->i, (void *)REC->ip, (u8)(REC->u >> 8));
	TREE("<unsigned long long>.i, <struct page *>.ptr", (unsigned long long)REC->i, (struct page *)REC->ptr);
}

TEST(tables)
{
	TREE("(flags .flags)|{1=A}{0x04=C}", __print_flags(REC->flags, "|", { 1, "A" }, { 0x04, "C" }));
	TREE("(flags (& .flags '3')),{16=A}{3=B}", __print_flags(REC->flags & 3, ",", { (1 << 4), "A" }, { 1 | 2, "B" }));
	TREE("(symbol .b){0=HI}{TIMER_SOFTIRQ=TIMER}", __print_symbolic(REC->b, { 0, "HI" }, { TIMER_SOFTIRQ, "TIMER" }));
	TREE("(symbol .i){-5=EIO}{2=TWO}{8UL=EIGHT}", __print_symbolic(REC->i, { -5, "EIO" }, { (2), "TWO" }, { 8UL, "EIGHT" }));
	TREE("(flags .flags)|{0x10u=A}", __print_flags(REC->flags, "|", { (unsigned long)0x10u, "A" }));
}

TEST(a_mask_of_the_top_bit_has_no_sign)
{
	TREE("(flags .u)|{2147483648=TOP}", __print_flags(REC->u, "|", { 1 << 31, "TOP" }));
}

TEST_OURS(a_table_without_a_usable_key_has_one_nameless_entry)
{
	TREE("(flags .flags)|{-1=}", __print_flags(REC->flags, "|", { 1UL << BIT_A, "A" }));
	TREE("(symbol .b){-1=}", __print_symbolic(REC->b, { KEY_A + 1, "A" }));
	TREE("(symbol .b){-1=}", __print_symbolic(REC->b, { -1, 0 }));
	TREE("(symbol .b){-1=}", __print_symbolic(REC->b));
	TREE("(symbol .b){2=B}", __print_symbolic(REC->b, { KEY_A + 1, "A" }, { 2, "B" }));
}

TEST(a_hint_to_the_compiler_is_its_operand)
{
	TREE("(? (! null .i) (: '0' .u))", __builtin_expect(!(REC->i), 0) ? 0 : REC->u);
}

TEST(arrays)
{
	TREE("(hex .mac '6'), (hex_str .mac .b)", __print_hex(REC->mac, 6), __print_hex_str(REC->mac, REC->b));
	TREE("(hex array:list length:list)", __print_hex(__get_dynamic_array(list), __get_dynamic_array_len(list)));
	TREE("(int_array .words '3' '4')", __print_array(REC->words, 3, 4));
	CHECK_HAS(tree_of("\"%s\", __print_dynamic_array(list, 4)"), "(int_array array:list");
}

static unsigned long long nothing(struct trace_seq *s __maybe_unused, unsigned long long *args __maybe_unused)
{
	return 0;
}

TEST(print_functions)
{
	tep_register_print_function(tep, nothing, TEP_FUNC_ARG_INT, "both", TEP_FUNC_ARG_INT,
				    TEP_FUNC_ARG_INT, TEP_FUNC_ARG_VOID);
	TREE("(call .i '2')", both(REC->i, 2));
}

/* What perf sched and the sched_switch plugin look for. */
TEST(task_states_are_reached_through_operators)
{
	static const char print[] =
		"\"%s\", (REC->flags & ((((0x00 | 0x01 | 0x02) + 1) << 1) - 1)) ? "
		"__print_flags(REC->flags & ((((0x00 | 0x01 | 0x02) + 1) << 1) - 1), \"|\", "
		"{ 0x01, \"S\" }, { 0x02, \"D\" }) : \"R\"";
	struct tep_event *event = add_rich(print);
	const struct tep_print_arg *choice = event->print_fmt.args, *flags;

	REQUIRE(choice->type == TEP_PRINT_OP && choice->op.right->type == TEP_PRINT_OP);
	CHECK_STR(choice->op.op, "?");
	CHECK_STR(choice->op.right->op.op, ":");
	flags = choice->op.right->op.left;
	REQUIRE(flags->type == TEP_PRINT_FLAGS && flags->flags.field->type == TEP_PRINT_OP);
	CHECK(flags->flags.field->op.left->field.field == tep_find_field(event, "flags"));
	CHECK_STR(flags->flags.flags->value, "0x01");
}

TEST(the_format_string_keeps_its_escapes)
{
	CHECK_STR(add_rich("\"a\\tb \\\"%d\\\"\\n\", REC->i")->print_fmt.format, "a\\tb \\\"%d\\\"\\n");
	CHECK_STR(add_rich("\"one \" \"two\"")->print_fmt.format, "one two");
}

static void *parse_on_this_thread(void *print)
{
	return add_rich(print);
}

/* Each shape is repeated up to the limit of nesting. 128 KiB is musl's default. */
TEST_OURS(the_deepest_formats_fit_a_small_stack)
{
	static const char *const shapes[][2] = {
		{ "- ", "" }, { "", " + 1" }, { "REC->u ? 1 : ", "" },
	};
	enum { DEPTH = 254 };
	pthread_attr_t small;

	REQUIRE(!pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, 128 << 10));
	for (size_t shape = 0; shape < COUNT(shapes); shape++) {
		char print[8192] = "\"%s\", ";
		struct tep_event *event;
		pthread_t thread;

		for (int level = 0; level < DEPTH; level++)
			strcat(print, shapes[shape][0]);
		strcat(print, "REC->i");
		for (int level = 0; level < DEPTH; level++)
			strcat(print, shapes[shape][1]);
		REQUIRE(!pthread_create(&thread, &small, parse_on_this_thread, print));
		pthread_join(thread, (void **)&event);
		CHECK(event->print_fmt.args != NULL);
	}
}
