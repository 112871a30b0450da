/* The calls that look things up, and the trees that callers walk. */
#include "calls.h"

void find_event(void)
{
	unsigned choice = next();
	const char *system = name();
	struct tep_event **list;
	int count = tep_get_events_count(tep);

	switch (choice % 5) {
	case 0: event = tep_get_event(tep, number()); break;
	case 1: event = tep_find_event(tep, number()); break;
	case 2: event = tep_find_event_by_name(tep, system, name()); break;
	case 3:
		if ((list = tep_list_events(tep, next() % 4)))
			assert(!list[count]);
		break;
	default:
		if ((list = tep_list_events_copy(tep, next() % 4)))
			event = list[next() % (count + 1)];
		free(list);
	}
	field = NULL;
	if (event) {
		struct tep_format_field **fields = choice & 64 ? tep_event_common_fields(event) : tep_event_fields(event);

		field = fields[next() % (1 + (choice & 64 ? event->format.nr_common : event->format.nr_fields))];
		free(fields);
	}
}

void find_name(void)
{
	const char *comm = tep_data_comm_from_pid(tep, number()), *function = NULL;
	uint64_t address = number();
	struct tep_cmdline *task = NULL;
	unsigned long long start;
	unsigned long size;

	while ((task = tep_data_pid_from_comm(tep, comm, task)))
		assert(tep_is_pid_registered(tep, tep_cmdline_pid(tep, task)));
	tep_find_function_address(tep, address);
	tep_find_function_info(tep, address, &function, &start, &size);

	/* Names that were handed out outlast later calls. */
	reenter();
	touch_string(comm);
	touch_string(function);
}

static void walk_table(struct tep_print_flag_sym *entry)
{
	assert(entry);
	for (; entry; entry = entry->next) {
		assert(entry->value && entry->str);
		touch_string(entry->value);
		touch_string(entry->str);
	}
}

/* As perf's script engines do: with no check for a missing operand. */
static void walk_argument(struct tep_print_arg *arg)
{
	assert(arg);
	switch (arg->type) {
	case TEP_PRINT_ATOM: touch_string(arg->atom.atom); break;
	case TEP_PRINT_FIELD:
		assert(arg->field.name);
		touch_string(arg->field.name);
		touch_string(arg->field.field ? arg->field.field->name : NULL);
		break;
	case TEP_PRINT_FLAGS:
		walk_argument(arg->flags.field);
		touch_string(arg->flags.delim);
		walk_table(arg->flags.flags);
		break;
	case TEP_PRINT_SYMBOL:
		walk_argument(arg->symbol.field);
		walk_table(arg->symbol.symbols);
		break;
	case TEP_PRINT_HEX: case TEP_PRINT_HEX_STR:
		walk_argument(arg->hex.field);
		walk_argument(arg->hex.size);
		break;
	case TEP_PRINT_INT_ARRAY:
		walk_argument(arg->int_array.field);
		walk_argument(arg->int_array.count);
		walk_argument(arg->int_array.el_size);
		break;
	case TEP_PRINT_TYPE:
		touch_string(arg->typecast.type);
		walk_argument(arg->typecast.item);
		break;
	case TEP_PRINT_OP:
		touch_string(arg->op.op);
		walk_argument(arg->op.left);
		walk_argument(arg->op.right);
		break;
	default: break;
	}
}

void walk_event(void)
{
	if (!event)
		return;
	touch_string(event->print_fmt.format);
	for (struct tep_print_arg *arg = event->print_fmt.args; arg; arg = arg->next)
		walk_argument(arg);
	for (struct tep_format_field *own = event->format.fields; own; own = own->next) {
		touch_string(own->type);
		assert(own->event == event && tep_find_field(event, own->name));
	}
}

void read_fields(void)
{
	struct tep_record record = new_getter_record();
	const char *wanted = name();
	unsigned long long value;
	int len, err = next() & 1;
	char *raw = tep_get_field_raw(&seq, event, wanted, &record, &len, err);

	if (raw && record.size >= 8)
		assert(raw >= (char *)record.data && len >= 0 && raw + len <= (char *)record.data + record.size);
	touch(raw, raw ? len : 0);
	tep_get_field_val(&seq, event, wanted, &record, &value, err);
	tep_get_common_field_val(&seq, event, wanted, &record, &value, err);
	if (!tep_get_any_field_val(&seq, event, wanted, &record, &value, err))
		assert(!tep_read_number_field(tep_find_any_field(event, wanted), record.data, &value));
	tep_find_event_by_record(tep, &record);
	tep_record_is_event(&record, event);
	tep_data_type(tep, &record);
	tep_data_pid(tep, &record);
	tep_data_flags(tep, &record);
	tep_data_preempt_count(tep, &record);
	free(record.data);
}

static void walk_rule(struct tep_filter_arg *arg)
{
	switch (arg->type) {
	case TEP_FILTER_ARG_FIELD: touch_string(arg->field.field->name); break;
	case TEP_FILTER_ARG_STR:
		touch_string(arg->str.field->name);
		touch_string(arg->str.val);
		break;
	case TEP_FILTER_ARG_OP: case TEP_FILTER_ARG_EXP: case TEP_FILTER_ARG_NUM:
		if (arg->op.left)
			walk_rule(arg->op.left);
		walk_rule(arg->op.right);
		break;
	default: break;
	}
}

void use_filter(void)
{
	struct tep_record record = new_record();

	tep_filter_match(filter, &record);
	tep_filter_match(other_filter, &record);
	tep_filter_compare(filter, other_filter);
	for (int i = 0; i < filter->filters; i++) {
		struct tep_filter_type *rule = &filter->event_filters[i];
		char *text = tep_filter_make_string(filter, rule->event_id);

		assert(text && rule->event->id == rule->event_id);
		walk_rule(rule->filter);
		free(text);
	}
	free(record.data);
}

/* Only a kbuffer from `tep_kbuffer` knows the page's size, so only it may be given any page. */
void read_page(void)
{
	struct blob *source = blob(PAGE);
	int size = tep_get_sub_buffer_data_size(tep) ? tep_get_sub_buffer_size(tep) : 0, room = next();
	struct kbuffer *kbuf, *copy;
	struct kbuffer_raw_info info;
	unsigned long long time;
	char *page, *out;

	if (size >= 0 && size < tep_get_page_size(tep))
		size = tep_get_page_size(tep);
	if (size < 16 || size > 8192 || !(kbuf = tep_kbuffer(tep)))
		return;
	page = memcpy(calloc(size, 1), source->bytes, source->size < (size_t)size ? source->size : (size_t)size);
	kbuffer_load_subbuffer(kbuf, page);
	kbuffer_missed_events(kbuf);
	copy = kbuffer_dup(kbuf);
	for (void *data = kbuffer_read_event(kbuf, &time); data; data = kbuffer_next_event(kbuf, &time)) {
		touch(data, kbuffer_event_size(kbuf));
		touch(page + kbuffer_curr_offset(kbuf), kbuffer_curr_size(kbuf));
	}
	info.next = page + kbuffer_start_of_data(kbuf);
	while (kbuffer_raw_get(kbuf, page, &info))
		assert((char *)info.next <= page + size);

	out = malloc(room);
	kbuffer_read_buffer(copy, out, room);
	page[next() % 16] ^= 1 << next() % 8;
	kbuffer_refresh(copy);
	kbuffer_missed_events(copy);
	kbuffer_read_buffer(copy, out, room);
	if (kbuffer_read_at_offset(copy, number(), NULL))
		touch(kbuffer_read_event(copy, NULL), kbuffer_event_size(copy));
	kbuffer_free(copy);
	kbuffer_free(kbuf);
	free(out);
	free(page);
}
