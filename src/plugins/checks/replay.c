/*
 * Prints constructed records with the plugins of one folder, as a script on standard input says.
 *
 * usage: replay PLUGIN_FOLDER
 *
 *   machine little|big 4|8   start a new handle, and load the plugins
 *   unload                   unload the plugins
 *   option NAME 0|1          set a plugin option
 *   options                  list the plugin options
 *   symbol ADDRESS NAME      register a function
 *   btf HEX                  load BTF
 *   format SYSTEM HEX        parse an event format
 *   record CPU TIME HEX      print a record on one line
 *   fenced CPU TIME HEX      the same, and any read past its end is fatal
 *   comm PID                 print the name of a task
 *   library                  print the path of the libtraceevent in use
 *
 * Linked with -rdynamic, it overrides the plugins' time format and names guest code on CPU 1.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <event-parse.h>

/* A multiple of every page size. */
enum { ARENA = 1 << 16 };

static struct tep_handle *tep;
static struct tep_plugin_list *plugins;
static struct trace_seq seq;
static char *arena;

/* The program's own definitions of what the plugins let it override, as trace-cmd has them. */
const char *tep_func_repeat_format = "%9.1d";

const char *tep_plugin_kvm_get_func(struct tep_event *event, struct tep_record *record,
				    unsigned long long *address)
{
	if (!event || record->cpu != 1)
		return NULL;
	*address &= ~0xfULL;
	return strdup("guest_function");
}

void tep_plugin_kvm_put_func(const char *name)
{
	free((char *)name);
}

static void require(bool holds, const char *what)
{
	if (!holds) {
		fprintf(stderr, "replay: %s\n", what);
		exit(1);
	}
}

static char *word(void)
{
	char *next = strtok(NULL, " \n");

	require(next, "a command lacks an argument");
	return next;
}

static unsigned long long number(void)
{
	return strtoull(word(), NULL, 0);
}

/* Decodes the next word in place. */
static char *bytes(size_t *len)
{
	char *text = word();

	*len = strlen(text) / 2;
	for (size_t i = 0; i < *len; i++)
		text[i] = strtoul((char[]){ text[2 * i], text[2 * i + 1], 0 }, NULL, 16);
	return text;
}

static void close_handle(void)
{
	if (tep) {
		tep_unload_plugins(plugins, tep);
		tep_free(tep);
	}
}

static void open_handle(char *folder)
{
	close_handle();
	tep = tep_alloc();
	tep_set_flag(tep, TEP_DISABLE_SYS_PLUGINS);
	tep_add_plugin_path(tep, folder, TEP_PLUGIN_FIRST);
	plugins = tep_load_plugins(tep);
	require(plugins, "no plugin was loaded");
	tep_set_file_bigendian(tep, strcmp(word(), "big") ? TEP_LITTLE_ENDIAN : TEP_BIG_ENDIAN);
	tep_set_long_size(tep, number());
}

static void flush_line(void)
{
	for (unsigned int i = 0; i < seq.len; i++) {
		unsigned char byte = seq.buffer[i];

		if (byte >= ' ' && byte <= '~')
			putchar(byte);
		else
			printf(byte == '\n' ? "\\n" : "\\x%02x", byte);
	}
	putchar('\n');
	trace_seq_reset(&seq);
}

static void print_record(bool fenced)
{
	struct tep_record record = { 0 };
	size_t len;

	record.cpu = number();
	record.ts = number();
	char *data = bytes(&len);

	require(len <= ARENA / 2, "a record is too long");
	record.size = len;
	record.data = memcpy(fenced ? arena + ARENA - len : arena, data, len);
	tep_print_event(tep, &seq, &record, "%s", TEP_PRINT_INFO);
	memset(record.data, 0, len);
	flush_line();
}

static void run(const char *command, char *folder)
{
	size_t len;

	if (!strcmp(command, "machine")) {
		open_handle(folder);
	} else if (!strcmp(command, "unload")) {
		tep_unload_plugins(plugins, tep);
		plugins = NULL;
	} else if (!strcmp(command, "option")) {
		char *name = word();

		tep_plugin_add_option(name, word());
	} else if (!strcmp(command, "options")) {
		tep_plugin_print_options(&seq);
		flush_line();
	} else if (!strcmp(command, "symbol")) {
		unsigned long long address = number();

		tep_register_function(tep, word(), address, NULL);
	} else if (!strcmp(command, "btf")) {
		char *btf = bytes(&len);

		require(!tep_load_btf(tep, btf, len), "the BTF was refused");
	} else if (!strcmp(command, "format")) {
		char *system = word(), *text = bytes(&len);

		require(!tep_parse_event(tep, text, len, system), "a format was refused");
	} else if (!strcmp(command, "record") || !strcmp(command, "fenced")) {
		print_record(command[0] == 'f');
	} else if (!strcmp(command, "comm")) {
		trace_seq_puts(&seq, tep_data_comm_from_pid(tep, number()));
		flush_line();
	} else {
		Dl_info info;

		require(!strcmp(command, "library"), "unknown command");
		require(dladdr(dlsym(RTLD_DEFAULT, "tep_alloc"), &info), "no library");
		puts(info.dli_fname);
	}
}

int main(int argc, char **argv)
{
	char *line = NULL;
	size_t room = 0;

	require(argc == 2, "usage: replay PLUGIN_FOLDER");
	/* No other folder may add plugins. The original skips added paths when HOME is unset. */
	unsetenv("TRACEEVENT_PLUGIN_DIR");
	setenv("HOME", "/nonexistent", 1);
	arena = mmap(NULL, 2 * ARENA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(arena != MAP_FAILED && !mprotect(arena + ARENA, ARENA, PROT_NONE), "no memory");
	trace_seq_init(&seq);
	while (getline(&line, &room, stdin) > 1)
		run(strtok(line, " \n"), argv[1]);
	close_handle();
	trace_seq_destroy(&seq);
	free(line);
	return 0;
}
