/* A program whose arguments are a script: each word is one action. */
#include "family.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

static int64_t now_ns;

static int64_t read_clock(void *unused) {
    return now_ns;
}

static void *record_on_thread(void *name) {
    record(name, 1);
    return NULL;
}

static void run_threads(const char *count) {
    for (long i = strtol(count, NULL, 10); i > 0; i--) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, record_on_thread, "threaded") == 0);
        pthread_join(thread, NULL);
    }
}

static void *await_on_thread(void *path) {
    wait_for_file(path);
    return NULL;
}

static void start_thread(void *(*run)(void *), const char *path) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, (void *)path) == 0);
    pthread_detach(thread);
}

static void *pass_on_to_new_thread(void *path) {
    if (access(path, F_OK) != 0)
        start_thread(pass_on_to_new_thread, path);
    return NULL;
}

static kp_fiber *fiber_numbered(int number) {
    static kp_fiber *fibers[10];
    return fibers[number] ? fibers[number] : (fibers[number] = kp_fiber_new((kp_parent){{0}}));
}

static void toggle_span(const char *name) {
    static kp_span span;
    static bool is_open;
    if (is_open)
        kp_span_end(&span);
    else
        span = kp_span_begin(name);
    is_open = !is_open;
}

/* "2:log" opens the file as stderr, and "2:1" makes stderr a copy of stdout. */
static void reopen(const char *word) {
    const char *path = word + 2;
    int fd = strcmp(path, "1") ? open(path, O_WRONLY | O_CREAT | O_APPEND, 0666) : STDOUT_FILENO;
    CHECK(dup2(fd, word[0] - '0') >= 0);
}

static char **after_block(char **word) {
    for (int depth = 1; depth > 0; word++)
        depth += !strcmp(*word, "fork{") - !strcmp(*word, "}");
    return word;
}

static void *volatile block;
static int link_error;

/* It stands in for a file system that refuses hard links. */
int link(const char *from, const char *to) {
    errno = link_error;
    return link_error ? -1 : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

static void act(const char *verb, const char *object) {
    if (!strcmp(verb, "system"))
        CHECK(system(object) == 0); /* NOLINT(cert-env33-c): as programs do */
    else if (!strcmp(verb, "exec"))
        execl("/bin/sh", "sh", "-c", object, (char *)NULL);
    else if (!strcmp(verb, "output"))
        CHECK(kp_set_option("output", object) == 0);
    else if (!strcmp(verb, "write"))
        CHECK(kp_write(*object ? object : NULL) == 0);
    else if (!strcmp(verb, "fail_to_write"))
        CHECK(kp_write(NULL) < 0);
    else if (!strcmp(verb, "await"))
        wait_for_file(object);
    else if (!strcmp(verb, "touch"))
        close(creat(object, 0666));
    else if (!strcmp(verb, "threads"))
        run_threads(object);
    else if (!strcmp(verb, "thread_awaits"))
        start_thread(await_on_thread, object);
    else if (!strcmp(verb, "threads_alternate_until"))
        start_thread(pass_on_to_new_thread, object);
    else if (!strcmp(verb, "reopen"))
        reopen(object);
    else if (!strcmp(verb, "close"))
        close(object[0] - '0');
    else if (!strcmp(verb, "begin"))
        kp_begin(object);
    else if (!strcmp(verb, "end"))
        kp_end(object);
    else if (!strcmp(verb, "fiber"))
        kp_fiber_switch(fiber_numbered(object[0] - '0'));
    else if (!strcmp(verb, "span"))
        toggle_span(object);
    else if (!strcmp(verb, "mark"))
        kp_mark(object);
    else if (!strcmp(verb, "count"))
        kp_count(object, 1);
    else if (!strcmp(verb, "forbid_links"))
        link_error = EPERM;
    else if (!strcmp(verb, "allocate"))
        block = malloc(strtoul(object, NULL, 10));
    else if (!strcmp(verb, "pass"))
        now_ns += strtol(object, NULL, 10);
    else
        record(verb, (int)strtol(object, NULL, 10));
}

/* "fork{ ... }" runs the block in a child, and "NAME=5" records five calls. */
SCENARIO(does) {
    pid_t first_pid = getpid();
    for (char **word = arguments; *word; word++) {
        char *equals = strchr(*word, '=');
        if (equals) {
            *equals = '\0';
            act(*word, equals + 1);
        } else if (!strcmp(*word, "fork{")) {
            word = fork() == 0 ? word : after_block(word + 1) - 1;
        } else if (!strcmp(*word, "}")) {
            return 0;
        } else if (!strcmp(*word, "wait")) {
            while (wait(NULL) > 0)
                continue;
        } else if (!strcmp(*word, "orphaned")) {
            while (getppid() == first_pid)
                usleep(1000);
        } else if (!strcmp(*word, "daemon")) {
            CHECK(daemon(1, 1) == 0);
        } else if (!strcmp(*word, "clock")) {
            CHECK(kp_set_clock(read_clock, NULL) == 0);
        } else if (!strcmp(*word, "reset")) {
            kp_reset();
        } else if (!strcmp(*word, "quick_exit")) {
            quick_exit(0);
        } else if (!strcmp(*word, "pthread_exit")) {
            pthread_exit(NULL);
        } else if (!strcmp(*word, "kill")) {
            raise(SIGKILL);
        } else {
            CHECK(!strcmp(*word, "_exit"));
            _exit(0);
        }
    }
    return 0;
}
