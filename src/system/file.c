#include "system/file.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/atomic.h"
#include "system/clock.h"
#include "system/memory.h"
#include "system/shield.h"
#include "system/threads.h"

enum { MOST_LINKS = 40, STALLED_READER_MS = 5000 };

#define LONGEST_LOCK_WAIT_NS KPI_SECOND

struct names {
    char resolved[PATH_MAX], target[PATH_MAX], temporary[PATH_MAX];
    char stale[PATH_MAX + sizeof KPI_STALE_ENDING];
};

struct steps {
    kpi_fill_fn fill;
    kpi_place_fn place;
    void *fill_context, *place_context;
};

bool kpi_read_line(const char *path, char *line, size_t size) {
    KPI_SHIELD();
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, line, size - 1);
    close(fd);
    if (length <= 0)
        return false;
    line[length] = '\0';
    line[strcspn(line, "\n")] = '\0';
    return true;
}

int kpi_why_unreadable(const char *path) {
    return access(path, R_OK) == 0 ? 0 : -errno;
}

bool kpi_file_status(const char *path, struct stat *status) {
    return stat(path, status) == 0;
}

int kpi_rename(const char *from, const char *to) {
    return rename(from, to) == 0 ? 0 : -errno;
}

int kpi_link(const char *from, const char *to) {
    return link(from, to) == 0 ? 0 : -errno;
}

void kpi_remove(const char *path) {
    unlink(path);
}

static int write_until_done(int fd, const char *bytes, size_t length) {
    while (length > 0) {
        ssize_t written = write(fd, bytes, length);
        if (written > 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (written == 0) {
            return -EIO;
        } else if (errno == EAGAIN) {
            if (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, STALLED_READER_MS) == 0)
                return -ETIMEDOUT;
        } else if (errno != EINTR) {
            return -errno;
        }
    }
    return 0;
}

/* A closed pipe or a file size limit raises a signal that would end the program. It is blocked
 * and then taken back, unless the program already had one pending. */
int kpi_write_all(int fd, const char *bytes, size_t length) {
    sigset_t fatal, mask, pending;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &mask);
    sigpending(&pending);
    int result = write_until_done(fd, bytes, length);
    int raised = result == -EPIPE ? SIGPIPE : result == -EFBIG ? SIGXFSZ : 0;
    if (raised && !sigismember(&pending, raised)) {
        sigemptyset(&fatal);
        sigaddset(&fatal, raised);
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return result;
}

static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

static bool names_a_descriptor(const char *path) {
    return !strncmp(path, "/proc/", 6) || !strncmp(path, "/dev/fd/", 8);
}

/* realpath would refuse a link whose target does not exist yet. */
static int follow_links(const char *path, struct names *names) {
    if (!names)
        return -ENOMEM;
    char *resolved = names->resolved, *target = names->target;
    if (snprintf(resolved, PATH_MAX, "%s", path) >= PATH_MAX)
        return -ENAMETOOLONG;
    for (int hops = 0; hops < MOST_LINKS; hops++) {
        ssize_t length = readlink(resolved, target, PATH_MAX);
        if (length <= 0 || names_a_descriptor(resolved)) {
            snprintf(names->stale, sizeof names->stale, "%s" KPI_STALE_ENDING, resolved);
            return 0;
        }
        size_t kept = target[0] == '/' ? 0 : folder_length(resolved);
        if (kept + (size_t)length >= PATH_MAX)
            return -ENAMETOOLONG;
        memcpy(resolved + kept, target, (size_t)length);
        resolved[kept + (size_t)length] = '\0';
    }
    return -ELOOP;
}

static bool is_stream(const char *resolved) {
    struct stat status;
    return names_a_descriptor(resolved) ||
           (stat(resolved, &status) == 0 && !S_ISREG(status.st_mode));
}

bool kpi_path_is_stream(const char *path) {
    KPI_SCRATCH(scratch);
    struct names *names = kpi_new(&scratch, struct names);
    return follow_links(path, names) == 0 && is_stream(names->resolved);
}

int64_t kpi_modified_ns(const struct stat *file) {
    return kpi_min(file->st_mtim.tv_sec, INT64_MAX / KPI_SECOND - 2) * KPI_SECOND +
           file->st_mtim.tv_nsec;
}

/* Some file systems keep whole seconds only. A time far in the future is from a wrong clock. */
bool kpi_is_written_since(const struct stat *file, int64_t since_ns) {
    int64_t at_ns = kpi_modified_ns(file), slack_ns = file->st_mtim.tv_nsec ? 0 : KPI_SECOND;
    return S_ISREG(file->st_mode) && file->st_size > 0 && at_ns + slack_ns >= since_ns &&
           at_ns < kpi_unix_us() * 1000 + 60 * KPI_SECOND;
}

static int fill_and_close(int fd, const struct steps *steps) {
    int result = steps->fill(fd, steps->fill_context);
    return close(fd) != 0 && result == 0 && errno != EINTR ? -errno : result;
}

static int make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        int result = mkdir(path, 0777) != 0 && errno != EEXIST ? -errno : 0;
        *slash = '/';
        if (result)
            return result;
    }
    return 0;
}

static int create_temporary(const char *beside, char temporary[PATH_MAX]) {
    static unsigned serial;
    bool made_folders = false;
    for (int attempt = 0; attempt < 100; attempt++) {
        if (snprintf(temporary, PATH_MAX, "%.*s.kprof-%d-%u.tmp", (int)folder_length(beside),
                     beside, (int)getpid(), kpi_fetch_add(&serial, 1)) >= PATH_MAX)
            return -ENAMETOOLONG;
        int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0)
            return fd;
        if (errno == EEXIST)
            continue;
        int result = errno == ENOENT && !made_folders ? make_folders(temporary) : -errno;
        if (result)
            return result;
        made_folders = true;
    }
    return -EEXIST;
}

/* The kernel's own stamp lags by up to a tick, and on a network comes from the server's clock. */
static void stamp(const char *path) {
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    clock_gettime(CLOCK_REALTIME, &times[1]);
    utimensat(AT_FDCWD, path, times, 0);
}

static int replace_file(struct names *names, const struct steps *steps) {
    const char *path = names->resolved;
    char *temporary = names->temporary;
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && access(path, W_OK) != 0)
        return -errno;
    bool was_stale = !exists && lstat(names->stale, &old) == 0 && S_ISREG(old.st_mode);
    int fd = create_temporary(path, temporary);
    if (fd < 0)
        return fd;
    if (exists || was_stale)
        fchmod(fd, old.st_mode & 0777);
    int result = fill_and_close(fd, steps);
    if (result == 0) {
        stamp(temporary);
        result = steps->place(temporary, path, steps->place_context);
    }
    if (result)
        unlink(temporary);
    else if (was_stale)
        unlink(names->stale);
    return result;
}

int kpi_write_file_and_place(const char *path, kpi_fill_fn fill, void *fill_context,
                             kpi_place_fn place, void *place_context) {
    KPI_SCRATCH(scratch);
    const struct steps steps = {fill, place, fill_context, place_context};
    struct names *names = kpi_new(&scratch, struct names);
    int result = follow_links(path, names);
    if (result)
        return result;
    const char *resolved = names->resolved;
    if (!resolved[folder_length(resolved)])
        return -EISDIR;
    if (!is_stream(resolved))
        return replace_file(names, &steps);
    /* Without O_NONBLOCK, a FIFO that nobody reads would hang the program. */
    int fd = open(resolved, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return fd < 0 ? -errno : fill_and_close(fd, &steps);
}

static int place_plainly(const char *temporary, const char *path, void *unused) {
    (void)unused;
    return kpi_rename(temporary, path);
}

int kpi_write_file(const char *path, kpi_fill_fn fill, void *context) {
    return kpi_write_file_and_place(path, fill, context, place_plainly, NULL);
}

int kpi_set_stale(const char *path, bool is_stale) {
    KPI_SCRATCH(scratch);
    struct names *names = kpi_new(&scratch, struct names);
    int result = follow_links(path, names);
    if (result)
        return result;
    const char *from = is_stale ? names->resolved : names->stale;
    if (is_stream(from))
        return -EINVAL;
    /* A file that may not be replaced stays where it is. */
    if (access(from, W_OK) != 0)
        return -errno;
    return kpi_rename(from, is_stale ? names->stale : names->resolved);
}

/* The program itself may hold the lock for good, so after one wait in vain there is no other. */
int kpi_lock_folder_of(const char *path, char buffer[PATH_MAX]) {
    static bool has_waited_in_vain;
    snprintf(buffer, PATH_MAX, "%.*s.", (int)folder_length(path), path);
    int fd = open(buffer, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int64_t since = kpi_monotonic_ns(); fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0;) {
        if (errno != EWOULDBLOCK || has_waited_in_vain)
            break;
        has_waited_in_vain = kpi_monotonic_ns() - since > LONGEST_LOCK_WAIT_NS;
        kpi_back_off(since);
    }
    return fd;
}

/* Closing alone would leave the lock with a child that was forked meanwhile. */
void kpi_unlock_folder(int lock) {
    if (lock >= 0) {
        flock(lock, LOCK_UN);
        close(lock);
    }
}
