/* Whole runs with sensors. Those that call simulate() are in injected time. */
#include <dirent.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"
#include "simulation.h"

#define PACKAGE "powercap/intel-rapl:0/energy_uj"
#define DRAM "powercap/intel-rapl:0:1/energy_uj"

static void simulate(void) {
    simulation_start();
    kp_flush();
}

SCENARIO(no_counter) {
    simulation_start();
    double_fail(0, DOUBLE_COUNTER | DOUBLE_INSTANT_POWER, NVML_NOT_SUPPORTED);
    double_use_cuda_device(0);
    KP_SCOPE("main");
    kp_flush();
    read_every(1);
    for (int watts = 200; watts <= 400; watts += 100) {
        double_set_power(0, watts);
        pass(1);
    }
    return 0;
}

SCENARIO(two_gpus) {
    simulate();
    KP_SCOPE("main");
    pass(2);
    return 0;
}

SCENARIO(visible_device) {
    int ordinal = (int)strtol(arguments[0], NULL, 10);
    simulate();
    double_use_cuda_device(ordinal);
    pass(1);
    GPU_SCOPE("work", 10 * ordinal);
    pass(1);
    return 0;
}

/* One second each before, during and after the trouble. */
SCENARIO(trouble) {
    unsigned sensors = (unsigned)strtol(arguments[0], NULL, 10);
    simulate();
    GPU_SCOPE("work", 0);
    double_use_cuda_device(0);
    double_use_cuda_device(1);
    pass(1);
    double_fail(0, sensors, (int)strtol(arguments[1], NULL, 10));
    pass(1);
    double_fail(0, 0, 0);
    pass(1);
    return 0;
}

SCENARIO(counter_restarts) {
    simulate();
    KP_SCOPE("main");
    pass(1);
    double_clear_counter(0);
    pass(1);
    return 0;
}

/* A steady 100 W that only the counter shows. The arguments are its period and the readings', in
 * ms.
 */
SCENARIO(counter_only) {
    simulation_start();
    double_set_counter_period(strtol(arguments[0], NULL, 10) * 1000000);
    double_fail(0, DOUBLE_POWER | DOUBLE_INSTANT_POWER, NVML_NOT_SUPPORTED);
    double_use_cuda_device(0);
    double_counter_joules(0);
    pass(0.095);
    kp_flush();
    KP_SCOPE("main");
    read_every(strtod(arguments[1], NULL) / 1000);
    pass(5);
    return 0;
}

SCENARIO(second_gpu_comes_late) {
    simulate();
    KP_SCOPE("main");
    pass(1);
    double_use_cuda_device(0);
    pass(8.02);
    double_set_memory(1, 9ULL << 30);
    double_use_cuda_device(1);
    pass(1);
    return 0;
}

/* The second GPU has no readings before its first work has come back. */
SCENARIO(work_before_the_first_reading) {
    double_use_cuda_device(0);
    simulate();
    for (int i = 0; i < 2; i++) {
        {
            GPU_SCOPE("work", 10);
            pass(2);
        }
        kp_flush();
    }
    return 0;
}

static int name_gpu(void *context, int device, unsigned char uuid[16]) {
    memset(uuid, *(int *)context, 16);
    return 0;
}

/* The arguments are a backend's name, and each byte of its device's UUID. */
SCENARIO(named_device) {
    static int byte;
    kp_backend backend = simulated_gpu;
    byte = (int)strtol(arguments[1], NULL, 16);
    backend.name = arguments[0];
    backend.context = &byte;
    backend.device_uuid = name_gpu;
    double_use_cuda_device(0);
    double_use_cuda_device(1);
    simulate();
    phase("cuda", 1, 100);
    KP_BACKEND_SCOPE("work", &backend, NULL);
    pass(1);
    return 0;
}

static void write_count(const char *path, const char *count) {
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(count, file) >= 0 && fclose(file) == 0);
}

/* The kernel's Documentation/power/powercap/powercap.rst, Monitoring attributes: energy_uj counts
 * microjoules within max_energy_range_uj, and a write can reset it.
 *
 * Each argument is a second: a scope, and what the package's and the DRAM's files then hold. */
SCENARIO(powercap) {
    simulate();
    read_every(1);
    for (; *arguments; arguments++) {
        const char *name = strsep(arguments, ","), *package = strsep(arguments, ",");
        KP_SCOPE_STR(name);
        if (strcmp(package, "gone") != 0)
            write_count(PACKAGE, package);
        else
            unlink(PACKAGE);
        write_count(DRAM, *arguments);
        pass(1);
    }
    return 0;
}

/* A package that draws 50 W, read every 2 ms. */
SCENARIO(read_often) {
    simulate();
    KP_SCOPE("main");
    read_every(0.002);
    for (int i = 1; i <= 20; i++) {
        char count[16];
        snprintf(count, sizeof count, "%d", i * 100000);
        write_count(PACKAGE, count);
        pass(0.002);
    }
    return 0;
}

SCENARIO(steps) {
    double_use_cuda_device(0);
    simulate();
    kp_mark("load, \"raw\"");
    phase("copy", 1, 100);
    kp_mark("train");
    double_set_memory(0, 2ULL << 30);
    phase("gemm", 2, 300);
    kp_mark(NULL);
    return 0;
}

/* A step of 30 ms and one of 70 ms take turns for 150 s, and then one lasts for 50 s. */
SCENARIO(many_marks) {
    double_use_cuda_device(0);
    simulate();
    for (int i = 0; i < 1500; i++) {
        kp_mark("short");
        pass(0.03);
        kp_mark("long");
        pass(0.07);
    }
    for (int i = 0; i < 1000; i++) {
        kp_mark("last");
        pass(0.05);
    }
    return 0;
}

static int count_threads(void) {
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks);
    for (const struct dirent *entry; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static double usage_of(size_t sensor, double (*figure)(const kp_usage *)) {
    kp_profile *profile = kp_snapshot();
    double value = figure(kp_profile_usage(profile, sensor, NULL, 0));
    kp_profile_free(profile);
    return value;
}

SCENARIO(threads) {
    kp_flush();
    printf("%d\n", count_threads());
    return 0;
}

SCENARIO(switched) {
    KP_SCOPE("main");
    CHECK(kp_set_option("sensors", "memory") == 0);
    kp_flush();
    CHECK(usage_of(0, kp_usage_peak_bytes) > 0);
    int with_sampler = count_threads();
    CHECK(kp_set_option("sensors", "off") == 0);
    while (count_threads() == with_sampler)
        usleep(1000);
    CHECK(kp_set_option("sensors", "memory") == 0);
    kp_flush();
    return 0;
}

/* Prints the counter's rise between readings that kprof's lie within, and around. */
SCENARIO(real_time) {
    double before = double_counter_joules(0);
    kp_flush();
    double after_start = double_counter_joules(0);
    KP_SCOPE("main");
    KP_STEP("wait");
    while (double_counter_joules(0) < after_start + 30)
        usleep(1000);
    double before_end = double_counter_joules(0);
    kp_flush();
    double joules = usage_of(0, kp_usage_joules);
    printf("%f %f %f\n", before_end - after_start, joules, double_counter_joules(0) - before);
    return 0;
}

SCENARIO(grows) {
    enum { SIZE = 64 << 20 };
    kp_mark("small");
    kp_flush();
    kp_mark("large");
    volatile char *block = malloc(SIZE);
    CHECK(block);
    for (size_t i = 0; i < SIZE; i += 4096)
        block[i] = 1;
    kp_flush();
    free((void *)block);
    return 0;
}

SCENARIO(waits) {
    KP_SCOPE("main");
    for (;;)
        pause();
}

SCENARIO(main_exits_its_thread) {
    kp_mark("all");
    kp_flush();
    pthread_exit(NULL);
}

SCENARIO(forks) {
    int status;
    kp_mark("parent");
    kp_flush();
    pid_t child = fork();
    if (child == 0) {
        CHECK(count_threads() == 1);
        kp_mark("child");
        kp_flush();
        return 0;
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    printf("%d\n", child);
    return 0;
}

static void *churn(void *unused) {
    for (int i = 0; i < 300; i++) {
        KP_STEP(i % 2 ? "odd" : "even");
        KP_SCOPE("work");
        GPU_SCOPE("kernel", 0);
        if (i % 30 == 0)
            kp_profile_free(kp_snapshot());
        if (i % 100 == 0)
            kp_reset();
    }
    return unused;
}

SCENARIO(contention) {
    pthread_t threads[3];
    double_use_cuda_device(0);
    kp_flush();
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 3; i++)
            CHECK(pthread_create(&threads[i], NULL, churn, NULL) == 0);
        for (int i = 0; i < 3; i++)
            pthread_join(threads[i], NULL);
    }
    return 0;
}
