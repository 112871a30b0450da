/* Preloaded by the corpus checks. For a recording whose clock option is empty, trace-cmd parses a
 * block of size 0 as the clock's name. About once in a hundred runs, on any libtraceevent, what was
 * left in that block makes it print times as plain integers. This makes such a block an empty string. */
#include <stddef.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

void *malloc(size_t size)
{
	return size ? __libc_malloc(size) : __libc_calloc(1, 1);
}
