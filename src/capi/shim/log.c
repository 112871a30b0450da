/* The logging functions, which are variadic or weak or take a va_list. src/log.rs documents them. */
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#define WEAK __attribute__((weak))
#define LIBRARY "libtraceevent"

enum { CRITICAL = 1, WARNING = 3, INFO = 4 };

__attribute__((visibility("hidden"))) bool tep_rs_log_wants(int level);

int __tep_vprint(const char *name, int level, bool print_err, const char *fmt, va_list ap)
{
	int error = errno;
	FILE *stream = level <= WARNING ? stderr : stdout;

	if (level <= WARNING && print_err && error) {
		perror(name);
		fputs("  ", stream);
	}
	/* For %m. */
	errno = error;
	if (fmt)
		vfprintf(stream, fmt, ap);
	fputc('\n', stream);
	errno = error;
	return error;
}

WEAK int tep_vprint(const char *name, int level, bool print_err, const char *fmt, va_list ap)
{
	return __tep_vprint(name, level, print_err, fmt, ap);
}

WEAK int tep_vwarning(const char *name, const char *fmt, va_list ap)
{
	return tep_vprint(name, WARNING, true, fmt, ap);
}

WEAK void vpr_stat(const char *fmt, va_list ap)
{
	tep_vprint(LIBRARY, INFO, false, fmt, ap);
}

WEAK void __vpr_stat(const char *fmt, va_list ap)
{
	tep_vprint(LIBRARY, INFO, false, fmt, ap);
}

#define DEFINE_LOGGER(function, level)                                           \
	void function(const char *fmt, ...)                                      \
	{                                                                        \
		va_list ap;                                                      \
                                                                                 \
		va_start(ap, fmt);                                               \
		if (tep_rs_log_wants(level))                                     \
			tep_vprint(LIBRARY, level, level == WARNING, fmt, ap);   \
		va_end(ap);                                                      \
	}

__attribute__((visibility("hidden"))) DEFINE_LOGGER(tep_rs_critical, CRITICAL)
DEFINE_LOGGER(tep_warning, WARNING)
DEFINE_LOGGER(tep_info, INFO)
WEAK DEFINE_LOGGER(pr_stat, INFO)
WEAK DEFINE_LOGGER(__pr_stat, INFO)
