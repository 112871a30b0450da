// Prints the exact type of every function, member and callback type, and every constant's value.
#include <cstdio>
#include <typeinfo>

#include <event-utils.h>
#include <kbuffer.h>

#define TYPE(label, ...) std::printf("%s %s\n", label, typeid(__VA_ARGS__).name());
#define FUNCTION(name) TYPE(#name, decltype(name))
#define STRUCT(type)
#define ENUM(type) TYPE(#type, enum type)
#define MEMBER(type, member) TYPE(#type "." #member, decltype(((struct type *)0)->member))
#define VALUE(name) std::printf("%s %lld\n", #name, (long long)name);
#define TEXT(name) std::printf("%s %s\n", #name, name);

int main()
{
#include "functions.h"
#include "layout_items.h"
	FUNCTION(tep_plugin_kvm_get_func)
	FUNCTION(tep_plugin_kvm_put_func)
	FUNCTION(tep_is_bigendian)
	FUNCTION(strim)
	FUNCTION(has_text)
	TYPE("tep_event_handler_func", tep_event_handler_func)
	TYPE("tep_func_handler", tep_func_handler)
	TYPE("tep_func_resolver_t", tep_func_resolver_t)
	TYPE("tep_plugin_load_func", tep_plugin_load_func)
	TYPE("tep_plugin_unload_func", tep_plugin_unload_func)
}
