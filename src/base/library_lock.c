#include "base/library_lock.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void et_lock_libraries(void)
{
    pthread_mutex_lock(&lock);
}

void et_unlock_libraries(void)
{
    pthread_mutex_unlock(&lock);
}

/* This runs when the library is loaded, since another thread may fork during the lock's first use. */
__attribute__((constructor)) static void hold_across_forks(void)
{
    pthread_atfork(et_lock_libraries, et_unlock_libraries, et_unlock_libraries);
}
