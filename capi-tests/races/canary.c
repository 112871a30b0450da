/* A misuse whose racing accesses are all in the library's Rust code: the detector must report it. */
#include <pthread.h>

#include "sample.h"

static void *set_cpus(void *unused)
{
	tep_set_cpus(tep, 4);
	return unused;
}

TEST(two_threads_change_one_setting)
{
	pthread_t first, second;

	REQUIRE(!pthread_create(&first, NULL, set_cpus, NULL) && !pthread_create(&second, NULL, set_cpus, NULL));
	pthread_join(first, NULL);
	pthread_join(second, NULL);
	CHECK_INT(tep_get_cpus(tep), 4);
}
