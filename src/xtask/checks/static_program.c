/* Linked statically, with its own tep_vprint. It also tries the helpers that live in the headers. */
#undef NDEBUG
#define DEBUG_RECORD 1
#include <assert.h>
#include <endian.h>
#include <event-utils.h>
#include <stddef.h>

static char heard[256];

int tep_vprint(const char *name __maybe_unused, enum tep_loglevel level __maybe_unused,
	       bool print_err __maybe_unused, const char *fmt, va_list ap)
{
	return vsnprintf(heard, sizeof(heard), fmt, ap);
}

static void check_helpers(void)
{
	char padded[] = " \t two words \n", blank[] = "  ", empty[] = "";
	int counter = 3;

	assert(!strcmp(strim(padded), "two words") && !*strim(blank) && !*strim(empty) && !strim(NULL));
	assert(has_text(" x") == 1 && !has_text(" \n") && !has_text(NULL));
	assert(min(counter++, 9) == 3 && counter == 4 && min(9, 2) == 2);
	assert(tep_is_bigendian() == (__BYTE_ORDER == __BIG_ENDIAN));
	assert(offsetof(struct tep_record, alloc_addr) > offsetof(struct tep_record, priv));
}

static void check_error_table(void)
{
	char text[128];

#define _PE(name, message) assert(!tep_strerror(NULL, TEP_ERRNO__##name, text, sizeof(text)) && !strcmp(text, message))
	TEP_ERRORS;
}

int main(void)
{
	struct tep_handle *tep = tep_alloc();

	tep_set_loglevel(TEP_LOG_WARNING);
	assert(tep_parse_kallsyms(tep, "nonsense\n") == -1);
	assert(strstr(heard, "nonsense"));
	tep_free(tep);
	check_helpers();
	check_error_table();
	return 0;
}
