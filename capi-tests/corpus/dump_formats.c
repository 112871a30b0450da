/*
 * Parses formats, and prints all that a program can see of each as one line of JSON.
 *
 * usage: dump_formats LONG_SIZE <FORMATS
 * FORMATS has, for each event, its system, a NUL, its format file and a NUL.
 *
 * The argument tree is walked as perf's script engines walk it: a pointer that they follow without
 * a check is followed without one here, so a NULL ends the program.
 */
#include <stdlib.h>

#include <event-parse.h>

static void string(const char *text)
{
	putchar('"');
	for (; *text; text++) {
		unsigned char byte = *text;

		if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\')
			printf("\\u%04x", byte);
		else
			putchar(byte);
	}
	putchar('"');
}

static void text_member(const char *name, const char *text)
{
	printf(",\"%s\":", name);
	string(text);
}

/* A field is shown by its offset and name, which tell two fields of one name apart. */
static void field_member(const struct tep_format_field *field)
{
	if (field)
		printf(",\"field\":\"%s@%d\"", field->name, field->offset);
	else
		printf(",\"field\":null");
}

static void table(const struct tep_print_flag_sym *entry)
{
	printf(",\"table\":[");
	do {
		putchar('[');
		string(entry->value);
		putchar(',');
		string(entry->str);
		printf(entry->next ? "]," : "]");
	} while ((entry = entry->next));
	putchar(']');
}

static void node(const struct tep_print_arg *arg);

static void child(const char *name, const struct tep_print_arg *arg)
{
	printf(",\"%s\":", name);
	node(arg);
}

static void chain(const struct tep_print_arg *arg)
{
	printf(",\"args\":[");
	for (; arg; arg = arg->next) {
		node(arg);
		printf("%s", arg->next ? "," : "");
	}
	putchar(']');
}

static void node(const struct tep_print_arg *arg)
{
	static const char *const kinds[] = {
		"NULL", "ATOM", "FIELD", "FLAGS", "SYMBOL", "HEX", "INT_ARRAY", "TYPE", "STRING", "BSTRING",
		"DYNAMIC_ARRAY", "OP", "FUNC", "BITMASK", "DYNAMIC_ARRAY_LEN", "HEX_STR", "CPUMASK", "STACKTRACE",
	};

	printf("{\"kind\":\"%s\"", kinds[arg->type]);
	switch (arg->type) {
	case TEP_PRINT_NULL:
		break;
	case TEP_PRINT_ATOM:
		text_member("atom", arg->atom.atom);
		break;
	case TEP_PRINT_FIELD:
		text_member("name", arg->field.name);
		field_member(arg->field.field);
		break;
	case TEP_PRINT_FLAGS:
		child("value", arg->flags.field);
		text_member("delim", arg->flags.delim);
		table(arg->flags.flags);
		break;
	case TEP_PRINT_SYMBOL:
		child("value", arg->symbol.field);
		table(arg->symbol.symbols);
		break;
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		child("value", arg->hex.field);
		child("size", arg->hex.size);
		break;
	case TEP_PRINT_INT_ARRAY:
		child("value", arg->int_array.field);
		/* 1.9.0 has no count for __print_dynamic_array. */
		if (arg->int_array.count)
			child("count", arg->int_array.count);
		child("el_size", arg->int_array.el_size);
		break;
	case TEP_PRINT_TYPE:
		text_member("type", arg->typecast.type);
		child("item", arg->typecast.item);
		break;
	case TEP_PRINT_STRING:
	case TEP_PRINT_BSTRING:
		text_member("name", arg->string.string);
		printf(",\"offset\":%d", arg->string.offset);
		field_member(arg->string.field);
		break;
	case TEP_PRINT_BITMASK:
	case TEP_PRINT_CPUMASK:
		text_member("name", arg->bitmask.bitmask);
		printf(",\"offset\":%d", arg->bitmask.offset);
		field_member(arg->bitmask.field);
		break;
	case TEP_PRINT_STACKTRACE:
		text_member("name", arg->stacktrace.stacktrace);
		field_member(arg->stacktrace.field);
		break;
	case TEP_PRINT_DYNAMIC_ARRAY:
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		field_member(arg->dynarray.field);
		if (arg->dynarray.index)
			child("index", arg->dynarray.index);
		break;
	case TEP_PRINT_OP:
		text_member("op", arg->op.op);
		printf(",\"prio\":%d", arg->op.prio);
		child("left", arg->op.left);
		child("right", arg->op.right);
		break;
	case TEP_PRINT_FUNC:
		chain(arg->func.args);
		break;
	}
	putchar('}');
}

/* `listed` is the same list as an array, which this frees. */
static void fields(const char *name, struct tep_event *event, struct tep_format_field *field,
		   struct tep_format_field **listed)
{
	printf(",\"%s\":[", name);
	for (int index = 0; field; field = field->next, index++) {
		printf("{\"offset\":%d,\"size\":%d,\"arraylen\":%u,\"elementsize\":%u,\"flags\":%lu",
		       field->offset, field->size, field->arraylen, field->elementsize, field->flags);
		text_member("name", field->name);
		text_member("type", field->type);
		printf(",\"alias_is_name\":%d,\"has_event\":%d,\"is_listed\":%d",
		       field->alias == field->name, field->event == event, listed[index] == field);
		printf(",\"found\":[%d,%d,%d]}%s", tep_find_common_field(event, field->name) == field,
		       tep_find_field(event, field->name) == field,
		       tep_find_any_field(event, field->name) == field, field->next ? "," : "");
	}
	putchar(']');
	free(listed);
}

static void members(struct tep_handle *tep, struct tep_event *event)
{
	text_member("system", event->system);
	text_member("name", event->name);
	printf(",\"id\":%d,\"flags\":%u,\"has_tep\":%d,\"has_handler\":%d", event->id,
	       (unsigned int)event->flags, event->tep == tep, event->handler != NULL);
	printf(",\"found\":[%d,%d]", tep_find_event(tep, event->id) == event,
	       tep_find_event_by_name(tep, event->system, event->name) == event);
	printf(",\"nr_common\":%d,\"nr_fields\":%d", event->format.nr_common, event->format.nr_fields);
	fields("common_fields", event, event->format.common_fields, tep_event_common_fields(event));
	fields("fields", event, event->format.fields, tep_event_fields(event));
	if (event->print_fmt.format)
		text_member("format", event->print_fmt.format);
	chain(event->print_fmt.args);
}

int main(int argc, char **argv)
{
	struct tep_handle *tep = tep_alloc();
	char *system = NULL, *format = NULL;
	size_t system_room, format_room;
	ssize_t size;

	if (argc != 2 || !tep)
		return 2;
	tep_set_long_size(tep, atoi(argv[1]));
	/* Their print functions let 1.9.0 parse more formats. */
	if (!tep_load_plugins(tep))
		return 3;
	while (getdelim(&system, &system_room, 0, stdin) > 0 &&
	       (size = getdelim(&format, &format_room, 0, stdin)) > 0) {
		struct tep_event *event = NULL;

		printf("{\"result\":%d", tep_parse_format(tep, &event, format, size - 1, system));
		if (event)
			members(tep, event);
		puts("}");
		/* If the library crashes, the number of whole lines tells on which format. */
		fflush(stdout);
	}
	return 0;
}
