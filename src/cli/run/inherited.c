#include "cli/run/inherited.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/destinations.h"
#include "base/options.h"

/* A path such as /dev/fd/3 or /dev/fd/3/p.json leads through the descriptor. */
static bool leads_to(char *path, const struct stat *file) {
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        struct stat part;
        if (stat(path, &part) == 0 && part.st_dev == file->st_dev && part.st_ino == file->st_ino)
            return true;
    }
    return false;
}

static bool is_for_output(int fd) {
    struct stat file;
    const char *list = kpi_option_text(KPI_OPTION_OUTPUT);
    for (struct kpi_text item; fstat(fd, &file) == 0 && kpi_next_item(&list, &item);) {
        struct kpi_file_name name;
        kpi_file_name_expand(&name, item, &(struct kpi_fields){0});
        if (kpi_stream_of(item) == KPI_TO_FILE && kpi_file_name_fits(&name) &&
            leads_to(name.text, &file))
            return true;
    }
    return false;
}

/* The command's own have FD_CLOEXEC, which none that has come through exec can have. */
void cli_close_inherited(void) {
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0 && !is_for_output(fd))
            close(fd);
    }
    if (folder)
        closedir(folder);
}
