/* File access that cannot hurt the host: no signal raised, no torn file, no device replaced.
 * Functions that return int give 0 or a negative errno. */
#ifndef KPI_SYSTEM_FILE_H
#define KPI_SYSTEM_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* Reads the first line of a small file. Leaves `line` alone on failure. */
bool kpi_read_line(const char *path, char *line, size_t size);

/* 0 if it can be read. */
int kpi_why_unreadable(const char *path);

/* False if there is no such file. */
bool kpi_file_status(const char *path, struct stat *status);

int kpi_rename(const char *from, const char *to);
int kpi_link(const char *from, const char *to);
void kpi_remove(const char *path);

/* Keeps other kprof processes from placing a file in the same folder, as far as that can be done in
 * a second. The result is for kpi_unlock_folder(). One thread at a time may call it. */
int kpi_lock_folder_of(const char *path, char buffer[PATH_MAX]);
void kpi_unlock_folder(int lock);

int kpi_write_all(int fd, const char *bytes, size_t length);

/* True for a pipe, a device or a name such as /dev/stdout, which are written through. */
bool kpi_path_is_stream(const char *path);

int64_t kpi_modified_ns(const struct stat *file);

/* Whether it is a regular file with content from that Unix time or later. */
bool kpi_is_written_since(const struct stat *file, int64_t since_ns);

typedef int (*kpi_fill_fn)(int fd, void *context);

/* Has `fill` write the file's content. A regular file is replaced whole or left as it was; links
 * are followed, and missing folders are made. */
int kpi_write_file(const char *path, kpi_fill_fn fill, void *context);

/* The same, but it is for `place` to rename the finished file, or to refuse with an error. */
typedef int (*kpi_place_fn)(const char *temporary, const char *path, void *context);
int kpi_write_file_and_place(const char *path, kpi_fill_fn fill, void *fill_context,
                             kpi_place_fn place, void *place_context);

/* An earlier run's file has this ending while it waits to be replaced, so that it cannot pass for
 * this run's. A write removes it, and takes over its mode. */
#define KPI_STALE_ENDING ".stale"

/* Gives a regular file that ending, or takes it away again. */
int kpi_set_stale(const char *path, bool is_stale);

#endif
