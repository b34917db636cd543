/* A fork while a thread of kprof's starts or ends. The lock stands for that of an allocator without
 * fork handlers, as in older AddressSanitizers. */
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"
#include "system/clock.h"
#include "system/threads.h"

static pthread_mutex_t allocator = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t is_allocating;
static pthread_key_t exit_key;

static void allocate_slowly(void *unused) {
    pthread_mutex_lock(&allocator);
    pthread_barrier_wait(&is_allocating);
    kpi_sleep(20 * KPI_MILLISECOND);
    pthread_mutex_unlock(&allocator);
}

static void *allocates_at_its_start(void *unused) {
    allocate_slowly(NULL);
    kpi_own_thread_begin("kprof");
    kpi_own_thread_end();
    return NULL;
}

static void *allocates_at_its_end(void *unused) {
    kpi_own_thread_begin("kprof");
    pthread_setspecific(exit_key, &exit_key);
    kpi_own_thread_end();
    return NULL;
}

static void *only_ends(void *unused) {
    kpi_own_thread_begin("kprof");
    kpi_own_thread_end();
    return NULL;
}

static void assert_child_can_allocate(void *(*run)(void *), void *(*run_next)(void *)) {
    KP_SCOPE("main");
    assert_int_equal(kpi_own_thread_start(run), 0);
    pthread_barrier_wait(&is_allocating);
    if (run_next)
        assert_int_equal(kpi_own_thread_start(run_next), 0);
    pid_t child = fork();
    if (child == 0)
        _exit(pthread_mutex_trylock(&allocator));
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void a_child_inherits_no_lock_of_a_starting_thread(void **state) {
    assert_child_can_allocate(allocates_at_its_start, NULL);
}

static void a_child_inherits_no_lock_of_an_ending_thread(void **state) {
    assert_child_can_allocate(allocates_at_its_end, NULL);
}

static void a_thread_that_ends_later_does_not_hide_an_earlier_one(void **state) {
    assert_child_can_allocate(allocates_at_its_end, only_ends);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_child_inherits_no_lock_of_a_starting_thread),
        TEST(a_child_inherits_no_lock_of_an_ending_thread),
        TEST(a_thread_that_ends_later_does_not_hide_an_earlier_one),
    };
    pthread_barrier_init(&is_allocating, NULL, 2);
    pthread_key_create(&exit_key, allocate_slowly);
    return RUN_WITH_TEST_CLOCK(tests);
}
