/*
 * Debian's libgcc is built for glibc, whose _dl_find_object its unwinder calls. This gives it one
 * on musl, for x86-64. A musl distribution's own libgcc does not need it.
 */
#define _GNU_SOURCE
#include <link.h>
#include <stddef.h>

/* The start of glibc's struct dl_find_object. */
struct found {
	unsigned long long flags;
	void *map_start, *map_end, *link_map, *eh_frame;
};

static int look_in(struct dl_phdr_info *object, size_t size, void *data)
{
	struct found *found = data;
	char *address = found->map_start;
	int holds_address = 0;

	(void)size;
	found->eh_frame = NULL;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		char *start = (char *)(object->dlpi_addr + segment->p_vaddr);

		if (segment->p_type == PT_GNU_EH_FRAME)
			found->eh_frame = start;
		if (segment->p_type == PT_LOAD && start <= address && address < start + segment->p_memsz)
			holds_address = 1;
	}
	return holds_address;
}

/* The unwinder reads only eh_frame. */
__attribute__((visibility("hidden"))) int _dl_find_object(void *address, struct found *found)
{
	*found = (struct found){ .map_start = address };
	return dl_iterate_phdr(look_in, found) ? 0 : -1;
}
