/*
 * Puts itself before the C library's allocator, to count the heap and to make allocations fail.
 * One source file of a test program includes it.
 */
#ifndef HEAP_H
#define HEAP_H

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>

/* The bytes that are allocated. */
static long heap_bytes;
/* Allocations are numbered from 0. Those from `first_failure` up to `last_failure` fail. */
static long allocations, first_failure = -1, last_failure = -1;

static inline void fail_allocations(long first, long last)
{
	allocations = 0;
	first_failure = first;
	last_failure = last;
}

static inline void allow_allocations(void)
{
	first_failure = last_failure = -1;
}

static bool must_fail(void)
{
	long number = __atomic_fetch_add(&allocations, 1, __ATOMIC_RELAXED);

	if (number < first_failure || number > last_failure)
		return false;
	errno = ENOMEM;
	return true;
}

static void *count(void *block, int sign)
{
	if (block)
		__atomic_add_fetch(&heap_bytes, sign * (long)malloc_usable_size(block), __ATOMIC_RELAXED);
	return block;
}

#define NEXT(function)                                    \
	static __typeof__(function) *next;                \
	if (!next)                                        \
		next = dlsym(RTLD_NEXT, #function)

void *malloc(size_t size)
{
	NEXT(malloc);
	return must_fail() ? NULL : count(next(size), 1);
}

void *calloc(size_t members, size_t size)
{
	/* Volatile, or the compiler turns this function into a call of itself. */
	void *(*volatile allocate)(size_t) = malloc;
	void *block = size && members > (size_t)-1 / size ? NULL : allocate(members * size);

	return block ? __builtin_memset(block, 0, members * size) : NULL;
}

void free(void *block)
{
	NEXT(free);
	next(count(block, -1));
}

/* Always moves the block, which shows up a pointer that is kept across it. */
void *realloc(void *block, size_t size)
{
	size_t old_size = block ? malloc_usable_size(block) : 0;
	void *moved = malloc(size);

	if (moved && block) {
		__builtin_memcpy(moved, block, old_size < size ? old_size : size);
		free(block);
	}
	return moved;
}

#endif
