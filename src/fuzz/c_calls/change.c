/* The calls that change a handle or a filter. */
#include "calls.h"

void configure(void)
{
	unsigned choice = next();
	int value = number();

	switch (choice % 8) {
	case 0: tep_set_long_size(tep, value); break;
	case 1: tep_set_file_bigendian(tep, value); break;
	case 2: tep_set_local_bigendian(tep, value); break;
	case 3: tep_set_page_size(tep, value); break;
	case 4: tep_set_cpus(tep, value); break;
	case 5: (choice & 8 ? tep_clear_flag(tep, value) : tep_set_flag(tep, value)); break;
	case 6:
		if (event)
			event->flags ^= value & (TEP_EVENT_FL_NOHANDLE | TEP_EVENT_FL_PRINTRAW);
		break;
	default:
		if (field && value & 1)
			field->flags &= ~TEP_FIELD_IS_STRING;
		else if (field && field->alias == field->name)
			field->alias = strdup("alias");
	}
}

void parse_event(void)
{
	unsigned choice = next();
	struct blob *text = blob(choice & 1 ? FORMAT_2 : FORMAT);
	struct tep_event *parsed;
	const char *system = choice & 128 ? blob(NAME)->string : choice & 2 ? "test" : "ftrace";

	if (tep_parse_format(tep, &parsed, text->bytes, text->size, system)) {
		assert(!parsed);
		return;
	}
	event = parsed;
	field = event->format.fields;
}

void parse_table(void)
{
	struct blob *data;

	switch (next() % 7) {
	case 0: tep_parse_kallsyms(tep, blob(KALLSYMS)->string); break;
	case 1: tep_parse_printk_formats(tep, blob(PRINTK)->string); break;
	case 2: tep_parse_saved_cmdlines(tep, blob(CMDLINES)->string); break;
	case 3: tep_parse_last_boot_info(tep, blob(LAST_BOOT)->string); break;
	case 4:
		data = blob(MODULES);
		tep_load_modules(tep, data->bytes, data->size);
		break;
	case 5:
		data = blob(BTF);
		tep_load_btf(tep, data->bytes, data->size);
		break;
	default:
		data = blob(HEADER_PAGE);
		tep_parse_header_page(tep, data->bytes, data->size, number());
	}
}

void register_one(void)
{
	unsigned choice = next();
	char *text = (char *)name();
	uint64_t key = number();

	switch (choice % 4) {
	case 0: tep_register_comm(tep, text, key); break;
	case 1: tep_override_comm(tep, text, key); break;
	case 2: tep_register_function(tep, text, key, (char *)name()); break;
	default: tep_register_print_string(tep, text, key);
	}
}

static int handler(struct trace_seq *s, struct tep_record *record, struct tep_event *own, void *context)
{
	(void)context;
	touch(record->data, record->size);
	trace_seq_printf(s, "%*s", (int)next() * 32, own->name);
	reenter();
	return next() & 1;
}

static unsigned long long helper(struct trace_seq *s, unsigned long long *args)
{
	trace_seq_printf(s, "%*llx", (int)next() * 32, args[0]);
	reenter();
	touch_string((const char *)(uintptr_t)args[1]);
	return args[0];
}

static char *resolver(void *context, unsigned long long *address, char **module)
{
	unsigned choice = next();

	(void)context;
	reenter();
	*address -= choice;
	if (choice & 2)
		*module = "module";
	return choice & 1 ? NULL : "resolved";
}

void set_callback(void)
{
	unsigned choice = next();
	int id = choice & 8 && event ? event->id : -1;
	const char *first = name(), *second = name();

	if (choice >= 0xf0) {
		change_plugin(choice - 0xf0);
		return;
	}
	if (choice >= 0xe8) {
		static const char *const options[] = { "parent", "indent", "offset", "args" };

		tep_plugin_add_option(options[choice % 4], choice & 4 ? "1" : "0");
		return;
	}
	switch (choice % 8) {
	case 0: tep_register_event_handler(tep, id, first, second, handler, NULL); break;
	case 1: tep_unregister_event_handler(tep, id, first, second, handler, NULL); break;
	case 2: case 3:
		tep_register_print_function(tep, helper, next() % 6, (char *)first, TEP_FUNC_ARG_LONG,
					    TEP_FUNC_ARG_STRING, TEP_FUNC_ARG_VOID);
		break;
	case 4: tep_unregister_print_function(tep, helper, (char *)first); break;
	case 5: tep_reset_function_resolver(tep); break;
	default: tep_set_function_resolver(tep, resolver, NULL);
	}
}

void change_filter(void)
{
	char message[40] = "";
	int error;

	switch (next() % 8) {
	case 0: tep_filter_reset(filter); break;
	case 1: tep_filter_remove_event(filter, event ? event->id : (int)number()); break;
	case 2: tep_filter_copy(filter, other_filter); break;
	case 3:
		assert(!tep_filter_copy(filter, filter));
		assert(tep_filter_compare(filter, filter));
		break;
	default:
		error = tep_filter_add_filter_str(filter, blob(FILTER)->string);
		tep_filter_strerror(filter, error, message, sizeof(message));
		assert(!error || *message);
	}
}
