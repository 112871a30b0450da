/*
 * The size and offset of each public struct member and the value of each constant, against
 * fixtures/layout/, which holds what this program prints when compiled with 1.9.0's headers
 * and -DPRINT_TABLE.
 */
#include <event-utils.h>
#include <kbuffer.h>
#include <stddef.h>

#include "sample.h"

#define STRUCT(type) fprintf(table, "struct %s size %zu align %zu\n", #type, sizeof(struct type), _Alignof(struct type));
#define MEMBER(type, member) \
	fprintf(table, "  %s offset %zu size %zu\n", #member, offsetof(struct type, member), sizeof(((struct type *)0)->member));
#define ENUM(type) fprintf(table, "enum %s size %zu\n", #type, sizeof(enum type));
#define VALUE(name) fprintf(table, "  %s = %lld\n", #name, (long long)name);
#define TEXT(name) fprintf(table, "  %s = \"%s\"\n", #name, name);

static void write_table(FILE *table)
{
#include "layout_items.h"
}

#ifdef PRINT_TABLE
int main(void)
{
	write_table(stdout);
}
#else
/* 32-bit x86 aligns 64-bit integers to 4 bytes; other 32-bit machines, such as Arm, to 8. */
static const char *data_model(void)
{
	if (sizeof(long) == 8)
		return "lp64";
	return offsetof(struct { char c; long long n; }, n) == 4 ? "ilp32" : "ilp32-align8";
}

TEST(every_layout_and_constant_is_the_originals)
{
	char *path, *wanted, *measured, *wanted_rest, *measured_rest, *line;
	size_t size;
	FILE *table;

	REQUIRE(asprintf(&path, "%s/layout/%s.txt", required_env("TEP_TEST_FIXTURES"), data_model()) > 0);
	wanted_rest = wanted = read_file(path, &size);
	REQUIRE(table = open_memstream(&measured, &size));
	write_table(table);
	fclose(table);
	measured_rest = measured;
	do {
		line = strsep(&wanted_rest, "\n");
		CHECK_STR(strsep(&measured_rest, "\n"), line);
	} while (line);
	free(measured);
	free(wanted);
	free(path);
}
#endif
