#include "cli/run/inherited.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/destinations.h"
#include "base/options.h"
#include "preload/protocol.h"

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

static bool is_in_use(int fd) {
    struct stat file;
    struct kpi_file_name name = {0};
    if (fstat(fd, &file) != 0)
        return false;
    const char *folder = getenv(KPI_FOLDER_VARIABLE), *list = kpi_option_text(KPI_OPTION_OUTPUT);
    kpi_file_name_append(&name, kpi_text_of(folder ? folder : ""));
    bool is_used = leads_to(name.text, &file);
    for (struct kpi_text item; !is_used && kpi_next_item(&list, &item);) {
        kpi_file_name_expand(&name, item, &(struct kpi_fields){0});
        is_used = kpi_stream_of(item) == KPI_TO_FILE && kpi_file_name_fits(&name) &&
                  leads_to(name.text, &file);
    }
    return is_used;
}

/* The command's own have FD_CLOEXEC, which none that has come through exec can have. */
void cli_close_inherited(void) {
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0 && !is_in_use(fd))
            close(fd);
    }
    if (folder)
        closedir(folder);
}
