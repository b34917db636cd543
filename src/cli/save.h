/* Where the command's output goes. Each of these complains, and returns the exit status. */
#ifndef CLI_SAVE_H
#define CLI_SAVE_H

#include "base/claims.h"
#include "output/views.h"

/* For text on stdout: as its terminal and the locale say. */
struct kpi_style cli_text_style(void);

struct cli_output {
    const kp_profile *profile;
    const struct kpi_view *view;
    struct kpi_style style;
    bool gzip;
    const struct kpi_claim
        *claim; /* of a run's output, which replaces no other of the run; or NULL */
};

struct kpi_text cli_without_gzip(struct kpi_text path);

/* Complains and gives false if saving to `path` would replace the profile `input`, which may be
 * NULL. */
bool cli_spares_input(const char *path, const char *input);

/* "-" is stdout, and a name that ends in .gz is compressed. A file is replaced whole or left as it
 * was. */
int cli_save(const char *path, const struct cli_output *output);

#endif
