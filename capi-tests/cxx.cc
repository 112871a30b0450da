// The headers as KernelShark uses them: from C++, by their long names.
#include <memory>
#include <string>

#include <traceevent/event-parse.h>
#include <traceevent/trace-seq.h>
extern "C" {
#include <traceevent/kbuffer.h>
}

#include "sample.h"

// Programs define these again, which is legal only token for token.
#define _MAKE_STR(x) #x
#define MAKE_STR(x) _MAKE_STR(x)

TEST(a_lambda_handles_an_event)
{
	std::string name = "from C++";
	tep_event *event = add_pair();
	auto handler = [](trace_seq *s, tep_record *, tep_event *, void *context) {
		trace_seq_printf(s, "%s", static_cast<std::string *>(context)->c_str());
		return 0;
	};

	CHECK_INT(tep_register_event_handler(tep, event->id, nullptr, nullptr, handler, &name),
		  TEP_REGISTER_SUCCESS_OVERWRITE);
	CHECK_STR(info(pair_record(1, 2)), "from C++");
}

TEST(enums_keep_their_types)
{
	std::unique_ptr<tep_event_filter, void (*)(tep_event_filter *)> filter(tep_filter_alloc(tep), tep_filter_free);
	tep_print_arg *arg = add_pair()->print_fmt.args;
	tep_print_arg_type type = arg->type;
	tep_errno result = tep_filter_add_filter_str(filter.get(), "pair: a == 1");

	CHECK_INT(result, TEP_ERRNO__SUCCESS);
	CHECK_INT(type, TEP_PRINT_FIELD);
	CHECK_STR(arg->field.name, "a");
	CHECK_INT(tep_list_events(tep, TEP_EVENT_SORT_NAME)[0]->id, PAIR_ID);
	CHECK_STR(TEP_PLUGIN_LOADER_NAME, "tep_plugin_loader");
}

TEST(kbuffer_links)
{
	kbuffer *kbuf = kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE);

	REQUIRE(kbuf);
	CHECK(!kbuffer_subbuffer(kbuf));
	kbuffer_free(kbuf);
}
