#include "cli/save.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/ownership.h"
#include "cli/command.h"
#include "cli/messages.h"

struct saving {
    const struct cli_output *output;
    const char *path;
    int fd;
    gzFile compressed;
    int64_t written;
};

static const int stopping_signals[] = {SIGHUP, SIGINT, SIGTERM};
static volatile sig_atomic_t stopped_by;

struct kpi_style cli_text_style(void) {
    struct kpi_style style = kpi_usual_style();
    style.colour = kpi_wants_colour(STDOUT_FILENO);
    return style;
}

struct kpi_text cli_without_gzip(struct kpi_text path) {
    path.length -= kpi_text_ends_with(path, ".gz") ? strlen(".gz") : 0;
    return path;
}

static int write_block(void *context, const char *bytes, size_t length) {
    struct saving *saving = context;
    if (stopped_by)
        return -EINTR;
    saving->written += (int64_t)length;
    if (saving->fd != STDOUT_FILENO)
        cli_progress("writing", saving->path, saving->written, 0);
    if (saving->compressed)
        return gzwrite(saving->compressed, bytes, (unsigned)length) > 0 ? 0 : -errno;
    return kpi_write_all(saving->fd, bytes, length);
}

static int fill(int fd, void *context) {
    struct saving *saving = context;
    const struct cli_output *output = saving->output;
    saving->fd = fd;
    bool is_compressed = output->gzip || kpi_text_ends_with(kpi_text_of(saving->path), ".gz");
    if (is_compressed && !(saving->compressed = gzdopen(dup(fd), "wb")))
        return -ENOMEM;
    int result = kpi_render(output->profile, output->view, output->style, write_block, saving);
    if (saving->compressed && gzclose(saving->compressed) != Z_OK && result == 0)
        result = errno ? -errno : -EIO;
    return result;
}

static int write_file(struct saving *saving) {
    const struct cli_output *output = saving->output;
    if (!output->claim)
        return kpi_write_file(saving->path, fill, saving);
    struct kpi_file_name name = {0};
    kpi_file_name_append(&name, kpi_text_of(saving->path));
    /* A profile without a start must not pass for another that has none. */
    int64_t start_us = output->profile->run.start_unix_us;
    return kpi_write_owned_file(&(struct kpi_owned_file){.name = &name,
                                                         .claim = *output->claim,
                                                         .pid = output->profile->run.pid,
                                                         .may_have_name = true,
                                                         .start_unix_us = start_us ? start_us : -1,
                                                         .fill = fill,
                                                         .context = saving});
}

static void note_stop(int number) {
    stopped_by = number;
}

/* Ctrl-C ends the command only once its temporary file is gone. */
static int replace(struct saving *saving) {
    enum { COUNT = sizeof stopping_signals / sizeof *stopping_signals };
    struct sigaction previous[COUNT];
    for (int i = 0; i < COUNT; i++) {
        sigaction(stopping_signals[i], NULL, &previous[i]);
        if (previous[i].sa_handler != SIG_IGN)
            sigaction(stopping_signals[i], &(struct sigaction){.sa_handler = note_stop}, NULL);
    }
    signal(SIGXFSZ, SIG_IGN);
    int result = write_file(saving);
    cli_end_progress();
    for (int i = 0; i < COUNT; i++)
        sigaction(stopping_signals[i], &previous[i], NULL);
    if (stopped_by)
        raise(stopped_by);
    return result;
}

int cli_save(const char *path, const struct cli_output *output) {
    struct saving saving = {.output = output, .path = path};
    bool to_stdout = !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
    int result = to_stdout ? fill(STDOUT_FILENO, &saving) : replace(&saving);
    /* A reader such as `head` has seen enough. */
    if (result == 0 || (to_stdout && result == -EPIPE))
        return CLI_OK;
    return cli_fail("cannot write %s: %s", to_stdout ? "to stdout" : path, strerror(-result));
}

bool cli_spares_input(const char *path, const char *input) {
    struct stat in, out;
    if (!input || !strcmp(path, "-") || stat(path, &out) != 0 || !S_ISREG(out.st_mode) ||
        (strcmp(input, "-") ? stat(input, &in) : fstat(STDIN_FILENO, &in)) != 0 ||
        in.st_dev != out.st_dev || in.st_ino != out.st_ino)
        return true;
    cli_fail("-o %s would overwrite the profile %s", path, input);
    return false;
}
