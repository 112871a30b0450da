/*
 * What makes a plugin file one plugin rather than another, and the weak symbols, which stable Rust
 * cannot define. Compiled once for each plugin, with -DPLUGIN=tep_standard_NAME -DIS_NAME.
 */
#include <stdlib.h>

#define INTERNAL __attribute__((visibility("hidden")))
#define OVERRIDABLE __attribute__((weak, visibility("default")))

struct tep_event;
struct tep_record;

extern const void *const PLUGIN;

INTERNAL const void *shell_plugin(void)
{
	return PLUGIN;
}

INTERNAL void shell_release(void);

__attribute__((destructor)) static void release(void)
{
	shell_release();
}

/* On some targets Rust's prebuilt arithmetic routines name this, though they never unwind. */
INTERNAL __attribute__((weak)) void rust_eh_personality(void)
{
	abort();
}

#ifdef IS_function
OVERRIDABLE
#else
static
#endif
const char *tep_func_repeat_format = "%6.1000d";

INTERNAL const char *shell_time_format(void)
{
	return tep_func_repeat_format;
}

#ifdef IS_kvm
#define KVM_HOOK OVERRIDABLE
#else
#define KVM_HOOK static
#endif

KVM_HOOK const char *tep_plugin_kvm_get_func(struct tep_event *event, struct tep_record *record,
					     unsigned long long *address)
{
	(void)event, (void)record, (void)address;
	return NULL;
}

KVM_HOOK void tep_plugin_kvm_put_func(const char *name)
{
	(void)name;
}

INTERNAL const char *shell_get_guest_function(struct tep_event *event, struct tep_record *record,
					      unsigned long long *address)
{
	return tep_plugin_kvm_get_func(event, record, address);
}

INTERNAL void shell_put_guest_function(const char *name)
{
	tep_plugin_kvm_put_func(name);
}
