/* A file is part of a run if it was written after the run began. So processes need to share nothing
 * but that time, and can be on different hosts. */
#include "base/ownership.h"

#include <stdlib.h>

#include "base/hash.h"
#include "system/liveness.h"
#include "system/memory.h"
#include "system/process.h"
#include "system/shield.h"

enum { MOST_NAMES = 1024, MOST_COPIES = 100000, HEAD_SIZE = 256 };

/* The latest files that this process has written for a name, without and with a tag. A forked child
 * keeps these, since it replaces its parent's file if it takes over its counts. */
static struct written {
    uint64_t name_hash, plain, tagged;
    int64_t number;
} written[MOST_NAMES];
static size_t written_count;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

struct attempt {
    const struct kpi_owned_file *file;
    uint64_t name_hash;
    int copy; /* 0 for the name without a tag */
    struct kpi_file_name name, spare;
};

enum occupant { NOBODY, ITSELF, ONE_THAT_YIELDS, ONE_THAT_STAYS };

/* Identifies one version of a file, also after it is renamed. It is never 0. */
static uint64_t signature_of(const struct stat *status) {
    return kpi_mix(kpi_mix(status->st_ino) ^ (uint64_t)kpi_modified_ns(status)) | 1;
}

static struct written *written_for(const struct attempt *attempt) {
    for (size_t i = 0; i < written_count; i++)
        if (written[i].name_hash == attempt->name_hash)
            return &written[i];
    return NULL;
}

/* The file is looked for under any name, since a path has many spellings. */
static bool has_written(const struct stat *status) {
    uint64_t signature = signature_of(status);
    for (size_t i = 0; i < written_count; i++)
        if (signature == written[i].plain || signature == written[i].tagged)
            return true;
    return false;
}

/* A number from the first members of a JSON profile, or 0. */
static int64_t head_value(const char *path, const char *quoted_key) {
    char head[HEAD_SIZE];
    const char *key = kpi_read_line(path, head, sizeof head) ? strstr(head, quoted_key) : NULL;
    return key ? strtoll(key + strlen(quoted_key), NULL, 10) : 0;
}

static enum occupant occupant_of(const struct attempt *attempt, const char *path) {
    const struct kpi_owned_file *file = attempt->file;
    const struct written *own = written_for(attempt);
    struct stat status;
    if (!kpi_file_status(path, &status) || !kpi_is_written_since(&status, file->claim.since_ns))
        return NOBODY;
    int64_t start_us = head_value(path, "\"start_unix_us\":");
    /* The content tells for a file that something else has touched since. */
    if (has_written(&status) || (!own && written_count == MOST_NAMES && !file->is_numbered) ||
        (start_us == file->start_unix_us && head_value(path, "\"pid\":") == file->pid))
        return ITSELF;
    /* A process takes a name only once, or two that write checkpoints would take turns. */
    if (attempt->copy > 0 || (own && own->plain))
        return ONE_THAT_STAYS;
    bool is_earlier = !file->claim.is_inherited || start_us > kpi_start_unix_ns() / 1000;
    return is_earlier ? ONE_THAT_YIELDS : ONE_THAT_STAYS;
}

static void name_copy(struct kpi_file_name *name, const char *plain, int pid, int copy) {
    name->length = 0;
    kpi_file_name_append(name, kpi_text_of(plain));
    if (copy > 0)
        kpi_file_name_tag(name, "", pid, copy);
}

/* Moves a file to the name that its writer would have given it, had it known of this process. */
static int move_aside(struct attempt *attempt, const char *path) {
    int pid = (int)head_value(path, "\"pid\":");
    struct stat status;
    for (int copy = 1; copy < MOST_COPIES; copy++) {
        name_copy(&attempt->spare, path, pid, copy);
        if (!kpi_file_name_fits(&attempt->spare))
            return -ENAMETOOLONG;
        if (!kpi_file_status(attempt->spare.text, &status) ||
            !kpi_is_written_since(&status, attempt->file->claim.since_ns))
            return kpi_rename(path, attempt->spare.text);
    }
    return -EEXIST;
}

/* Once a process has the plain name, its earlier file with a tag would count its calls twice. */
static void remove_tagged(struct attempt *attempt, const struct written *own) {
    struct stat status;
    name_copy(&attempt->spare, attempt->file->name->text, attempt->file->pid, 1);
    if (own->tagged && kpi_file_status(attempt->spare.text, &status) &&
        signature_of(&status) == own->tagged)
        kpi_remove(attempt->spare.text);
}

static void remember(struct attempt *attempt, const char *path) {
    struct written *own = written_for(attempt);
    if (!own && written_count < MOST_NAMES && !attempt->file->is_numbered)
        *(own = &written[written_count++]) = (struct written){.name_hash = attempt->name_hash};
    struct stat status;
    if (!own || !kpi_file_status(path, &status))
        return;
    own->number = attempt->file->number;
    *(attempt->copy ? &own->tagged : &own->plain) = signature_of(&status);
    if (attempt->copy == 0)
        remove_tagged(attempt, own);
}

static int place(const char *temporary, const char *path, void *context) {
    struct attempt *attempt = context;
    KPI_HOLD(&mutex);
    const struct written *own = written_for(attempt);
    if (own && own->number > attempt->file->number)
        return -EALREADY;
    int lock = kpi_lock_folder_of(path, attempt->spare.text);
    enum occupant occupant = occupant_of(attempt, path);
    int result = occupant == ONE_THAT_STAYS    ? -EEXIST
                 : occupant == ONE_THAT_YIELDS ? move_aside(attempt, path)
                                               : 0;
    if (result == 0)
        result = kpi_rename(temporary, path);
    if (result == 0)
        remember(attempt, path);
    kpi_unlock_folder(lock);
    return result;
}

static bool is_open_to(const struct attempt *attempt) {
    int holder = attempt->file->is_for_one_process ? 0 : attempt->file->claim.holder;
    if (attempt->copy == 0 &&
        (!attempt->file->may_have_name || (holder && holder != kpi_pid() && kpi_is_alive(holder))))
        return false;
    KPI_HOLD(&mutex);
    return occupant_of(attempt, attempt->name.text) != ONE_THAT_STAYS;
}

int kpi_write_owned_file(const struct kpi_owned_file *file) {
    KPI_SCRATCH(scratch);
    struct attempt *attempt = kpi_new(&scratch, struct attempt);
    if (!attempt)
        return -ENOMEM;
    attempt->file = file;
    attempt->name_hash = kpi_hash_string(file->name->text);
    int result = -EEXIST;
    for (int copy = 0; result == -EEXIST && copy < MOST_COPIES; copy++) {
        attempt->copy = copy;
        name_copy(&attempt->name, file->name->text, file->pid, copy);
        if (!kpi_file_name_fits(&attempt->name))
            return -ENAMETOOLONG;
        if (is_open_to(attempt))
            result = kpi_write_file_and_place(attempt->name.text, file->fill, file->context, place,
                                              attempt);
    }
    *file->name = attempt->name;
    return result == -EALREADY ? 0 : result;
}

void kpi_remove_owned_file(const char *path) {
    KPI_HOLD(&mutex);
    struct stat status;
    if (kpi_file_status(path, &status) && has_written(&status))
        kpi_remove(path);
}

void kpi_ownership_after_fork(void) {
    pthread_mutex_init(&mutex, NULL);
    for (size_t i = 0; i < written_count; i++)
        written[i].number = 0;
}
