/* A window: what happened between two profiles of one process. */
#ifndef CLI_WINDOW_H
#define CLI_WINDOW_H

#include "profile/profile.h"

#define CLI_SINCE_FLAG                                                                             \
    { "since", 0, "EARLIER", "only what happened after this profile of the\nsame process" }

enum cli_relation {
    CLI_UNRELATED, /* They are of different processes, or one is a sum or a later window. */
    CLI_SAME_MOMENT,
    CLI_IN_ORDER,
    CLI_WRONG_ORDER,
    CLI_ACROSS_RESET,
};

enum cli_relation cli_relate(const struct kpi_run *earlier, const struct kpi_run *later);

/* Returns the window, for kp_profile_free(). If the two make none, it says why and gives NULL. */
kp_profile *cli_window(const kp_profile *earlier, const char *earlier_name, const kp_profile *later,
                       const char *later_name);

/* cli_read() of `path`, or its window since the profile in `since` unless that is NULL. */
kp_profile *cli_read_since(const char *path, const char *since);

#endif
