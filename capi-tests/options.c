/* Plugin options, which are process-wide and remembered. */
#include "sample.h"

static struct tep_plugin_option table[] = {
	{ .name = "parent", .plugin_alias = "ftrace", .description = "Show the parent" },
	{ .name = "indent", .plugin_alias = "ftrace", .description = "Indent", .set = 1 },
	{ .name = "style", .plugin_alias = "ftrace", .description = "A string", .value = "plain" },
	{ .name = NULL },
};
static struct tep_plugin_option other[] = {
	{ .name = "parent", .file = "other" },
	{ .name = NULL },
};

static const char *listed(void)
{
	char **list = tep_plugin_list_options();

	REQUIRE(list != INVALID_PLUGIN_LIST_OPTION);
	for (char **name = list; name && *name; name++)
		trace_seq_printf(&out, " %s", *name);
	tep_plugin_free_options_list(list);
	return take_output();
}

TEST(booleans_are_set_and_toggled)
{
	CHECK_INT(tep_plugin_add_options("function", table), 0);
	CHECK_INT(tep_plugin_add_option("ftrace:parent", "1"), 0);
	CHECK_INT(table[0].set, 1);
	tep_plugin_add_option("ftrace:parent", "false");
	CHECK_INT(table[0].set, 0);
	tep_plugin_add_option("ftrace:parent", "true");
	CHECK_INT(table[0].set, 1);
	tep_plugin_add_option("ftrace:parent", "0");
	CHECK_INT(table[0].set, 0);
	tep_plugin_add_option("ftrace:indent", NULL);
	CHECK_INT(table[1].set, 0);
	tep_plugin_add_option("ftrace:indent", NULL);
	CHECK_INT(table[1].set, 1);
	tep_plugin_add_option("ftrace:indent", "maybe");
	CHECK_INT(table[1].set, 1);
	CHECK(!table[1].value);
}

TEST(strings_are_kept)
{
	char value[] = "Fancy";

	tep_plugin_add_options("function", table);
	CHECK_INT(tep_plugin_add_option("style", value), 0);
	/* 1.9.0 keeps the caller's pointer. */
	if (is_ours())
		value[0] = 'x';
	CHECK_STR(table[2].value, "Fancy");
	CHECK_INT(table[2].set, 0);
}

TEST(the_alias_names_the_plugin)
{
	tep_plugin_add_options("function", table);
	tep_plugin_add_options("other", other);
	CHECK_INT(tep_plugin_add_option("function:parent", "1"), 0);
	CHECK_INT(table[0].set, 0);
	tep_plugin_add_option("other:parent", "1");
	CHECK_INT(other[0].set, 1);
}

TEST(a_bare_name_reaches_the_newest_table)
{
	tep_plugin_add_options("function", table);
	tep_plugin_add_options("other", other);
	tep_plugin_add_option("parent", "1");
	CHECK_INT(other[0].set, 1);
}

TEST(settings_wait_for_their_table)
{
	CHECK_INT(tep_plugin_add_option("ftrace:parent", "1"), 0);
	CHECK_INT(tep_plugin_add_option("style", "early"), 0);
	CHECK_INT(tep_plugin_add_option("nobody:indent", "0"), 0);
	tep_plugin_add_options("function", table);
	CHECK_INT(table[0].set, 1);
	CHECK_INT(table[1].set, 1);
	CHECK_STR(table[2].value, "early");
}

TEST(a_toggle_is_replayed_whenever_a_table_is_added)
{
	tep_plugin_add_option("parent", NULL);
	tep_plugin_add_options("function", table);
	CHECK_INT(table[0].set, 1);
	tep_plugin_add_options("function", table);
	CHECK_INT(table[0].set, 0);
}

TEST_OURS(a_new_table_gets_the_latest_setting)
{
	tep_plugin_add_option("ftrace:indent", "1");
	tep_plugin_add_option("indent", "1");
	tep_plugin_add_option("ftrace:indent", "0");
	tep_plugin_add_options("function", table);
	CHECK_INT(table[1].set, 0);
}

TEST(a_removed_table_is_left_alone)
{
	tep_plugin_add_options("function", table);
	tep_plugin_remove_options(table);
	tep_plugin_remove_options(other);
	tep_plugin_add_option("parent", "1");
	CHECK_INT(table[0].set, 0);
	CHECK_STR(listed(), "");
}

TEST(options_are_listed)
{
	CHECK(!tep_plugin_list_options());
	tep_plugin_add_options("other", other);
	CHECK_STR(listed(), " other:parent");
	/* 1.9.0 overruns a longer list. */
	if (is_ours()) {
		tep_plugin_add_options("function", table);
		CHECK_STR(listed(), " ftrace:parent ftrace:indent ftrace:style other:parent");
	}
	tep_plugin_free_options_list(NULL);
	tep_plugin_free_options_list(INVALID_PLUGIN_LIST_OPTION);
}

TEST(options_are_described)
{
	CHECK_WRITES(tep_plugin_print_options(&out), "");
	tep_plugin_add_options("function", table);
	tep_plugin_add_options("other", other);
	CHECK_WRITES(tep_plugin_print_options(&out),
		     "    file:\tother\n  option:\tparent\n     set:\t0\n"
		     "============\n"
		     "  plugin:\tftrace\n  option:\tparent\n    desc:\tShow the parent\n     set:\t0\n"
		     "------------\n"
		     "  plugin:\tftrace\n  option:\tindent\n    desc:\tIndent\n     set:\t1\n"
		     "------------\n"
		     "  plugin:\tftrace\n  option:\tstyle\n    desc:\tA string\n   value:\tplain\n     set:\t0\n");
}
