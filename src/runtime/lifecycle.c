/* Start-up, fork and exit. Live state is never freed: other threads may record through exit. */
#include "runtime/lifecycle.h"

#include <stdlib.h>

#include "base/claims.h"
#include "base/launcher.h"
#include "base/options.h"
#include "base/ownership.h"
#include "record/fiber.h"
#include "record/steps.h"
#include "record/threads.h"
#include "runtime/ending.h"
#include "runtime/helper.h"
#include "runtime/inheritance.h"
#include "runtime/modules.h"
#include "runtime/publish.h"
#include "runtime/requests.h"
#include "system/shield.h"
#include "system/threads.h"

static void prepare_fork(void) {
    KPI_SHIELD();
    kpi_own_threads_before_fork();
    kpi_inheritance_before_fork();
}

/* No lock is taken before the fork, so it never waits for a report. In exchange the child trusts
 * nothing that another thread could have been changing. */
static void start_child(void) {
    KPI_SHIELD();
    kpi_see_parents_writes();
    struct kpi_forked_threads threads = kpi_threads_after_fork();
    kpi_fibers_after_fork();
    threads.steps = kpi_steps_after_fork();
    kpi_inheritance_after_fork(&threads);
    kpi_modules_close();
    KPI_CALL_MODULES(after_fork, );
    kpi_requests_after_fork();
    kpi_own_threads_after_fork();
    kpi_helper_after_fork();
    kpi_ownership_after_fork();
    kpi_publish_start();
    if (kpi_recorder_has_started()) {
        kpi_recorder_reset(&kpi_process_recorder);
        kpi_ending_watch();
    }
}

/* The first use can come before the constructor, from another one. */
static void load(void) {
    kpi_process_start();
    kpi_launcher_start();
    kpi_claims_start();
    kpi_threads_start();
    kpi_publish_start();
    kpi_ending_start();
    kpi_claim_all(secure_getenv("KPROF_OUTPUT"), false);
    pthread_atfork(prepare_fork, NULL, start_child);
}

/* The options wait for the first use, so that main() can still set a variable or a log callback. */
__attribute__((constructor(101))) static void on_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    KPI_SHIELD();
    pthread_once(&once, load);
}

void kpi_runtime_update(void) {
    kpi_recorder_options_changed();
    kpi_helper_update();
    kpi_modules_update();
}

static void start(void) {
    on_load();
    /* The log callback may use kprof, so it has to wait until the start is over. */
    kpi_store(&kpi_process_diagnostics.silent, true);
    kpi_options_read_environment();
    kpi_runtime_update();
}

void kpi_runtime_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    KPI_SHIELD();
    kpi_once(&once, start);
    kpi_diagnostics_speak(&kpi_process_diagnostics);
}

static void begin_recording(void) {
    KPI_SHIELD();
    kpi_option_fix(KPI_OPTION_CLOCK);
    kpi_option_fix(KPI_OPTION_CPU);
    kpi_option_fix(KPI_OPTION_EVENTS);
    kpi_inheritance_preserve();
    kpi_claim_output();
    kpi_ending_watch();
    kpi_modules_open();
    kpi_modules_update();
}

/* Threads are started here and not at the fork, since a child that only calls exec, setns or
 * unshare must have one thread. */
static void resume_in_child(void) {
    KPI_SHIELD();
    kpi_inheritance_preserve();
    kpi_helper_update();
    kpi_modules_update();
}

const struct kpi_first_use kpi_first_use = {
    .of_library = kpi_runtime_start, .of_recorder = begin_recording, .in_child = resume_in_child};

/* Runs after atexit handlers and the program's own destructors. */
__attribute__((destructor(101))) static void on_unload(void) {
    kpi_ending_unload();
    kpi_threads_stop();
}
