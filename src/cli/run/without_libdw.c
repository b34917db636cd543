#include "cli/messages.h"
#include "cli/run/modes.h"
#include "cli/run/obstacles.h"

int cli_run_as_parent(struct cli_modes *modes, char **program) {
    (void)modes, (void)program;
    return cli_fail("this kprof's run has no modes, and writes no exports or gzip: install "
                    "libdw-dev, libiberty-dev and libzstd-dev, and build it again");
}

const char *cli_obstacle_to_preloading(const char *program, bool is_for_mode) {
    (void)program, (void)is_for_mode;
    return NULL;
}

bool cli_lacks_libkprof(const char *program) {
    (void)program;
    return false;
}
