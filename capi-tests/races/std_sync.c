/*
 * Rust's standard library comes compiled without ThreadSanitizer. Its locks are inlined into our
 * code, and so instrumented, except for their slow paths. The linker sends those here, where the
 * detector is told what they guarantee, and no more. This file is not instrumented itself.
 */
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

void __tsan_acquire(void *address);
void __tsan_release(void *address);

/* The build defines MUTEX_LOCK, READ_LOCK, WRITE_LOCK and ONCE_CALL as the mangled names. */
#define PASTE(prefix, name) prefix##name
#define WRAP(name) PASTE(__wrap_, name)
#define REAL(name) PASTE(__real_, name)

#define ACQUIRES(name)                \
	void REAL(name)(void *lock);  \
	void WRAP(name)(void *lock)   \
	{                             \
		REAL(name)(lock);     \
		__tsan_acquire(lock); \
	}

ACQUIRES(MUTEX_LOCK)
ACQUIRES(READ_LOCK)
ACQUIRES(WRITE_LOCK)

/* Each Once that some thread is running. Its own lock is one that the detector cannot see. */
static uint32_t *running[64];
static bool running_is_locked;

/* Replaces one `old` entry by `new`, unless `new` is there already. */
static bool exchange_running(uint32_t *old, uint32_t *new)
{
	uint32_t **place = 0;
	bool taken = false;

	while (__atomic_test_and_set(&running_is_locked, __ATOMIC_ACQUIRE))
		sched_yield();
	for (uint32_t **entry = running; entry < running + 64; entry++) {
		taken |= new && *entry == new;
		place = *entry == old ? entry : place;
	}
	if (place && !taken)
		*place = new;
	__atomic_clear(&running_is_locked, __ATOMIC_RELEASE);
	return place && !taken;
}

void REAL(ONCE_CALL)(uint32_t *state, bool ignore_poison, void *closure, void *vtable, void *caller);

/* Runs on a copy of the state, so that no thread sees it complete before the detector does. */
void WRAP(ONCE_CALL)(uint32_t *state, bool ignore_poison, void *closure, void *vtable, void *caller)
{
	uint32_t before, after;

	while (!exchange_running(0, state))
		sched_yield();
	before = after = __atomic_load_n(state, __ATOMIC_ACQUIRE);
	__tsan_acquire(state);
	REAL(ONCE_CALL)(&after, ignore_poison, closure, vtable, caller);
	if (after != before) {
		__tsan_release(state);
		__atomic_store_n(state, after, __ATOMIC_RELEASE);
	}
	exchange_running(state, 0);
}
