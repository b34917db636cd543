/* Takes the processes' profiles to where KPROF_OUTPUT says, and explains what is missing. */
#ifndef CLI_RUN_REPORTS_H
#define CLI_RUN_REPORTS_H

#include "cli/run/files.h"

struct cli_reports {
    const struct cli_modes *modes;
    const char *folder, *program;
    int pid, status;       /* of the program itself; the second is from waitpid */
    bool has_stragglers;   /* it has left processes running, so there will be another round */
    bool has_lost_streams; /* the caller has its streams back */
    bool has_found[CLI_MODES];
    bool was_asked; /* the program has asked whether a function is wanted */
    bool has_joined, has_own_program;
    bool is_bare_python;                        /* of the program itself */
    bool has_own_process;                       /* even one with nothing to report */
    bool has_tally, has_exited, has_lost_calls; /* these three are of the program itself */
    struct cli_names names;
    struct cli_list printed; /* the stems of those that were shown before the streams were lost */
    struct cli_list ranks;   /* those that have come to a merge; see job.c */
    int tagged;              /* how many profiles went to files with a pid in their name */
    int left_out;            /* how many of the system's programs went nowhere */
};

/* Writes a profile as the library would have. Its warnings are shown only now that they have the
 * functions' names in them. Returns false, after a message, if a file has failed. */
bool cli_deliver(struct cli_reports *reports, const struct cli_process *process, bool is_last);

/* An earlier program has the first right to the output's name, though its report comes later. A
 * job passes over one that is running and has written nothing, since that may be its launcher. */
void cli_offer_name_to_earlier(struct cli_reports *reports, const struct cli_entry *later,
                               bool is_job);

/* Reports a profile that is not its process's last. */
void cli_report_so_far(struct cli_reports *reports, const struct cli_entry *entry);
/* Reports every process that has left files in the folder. */
void cli_report_all(struct cli_reports *reports);

/* Says why the run shows less than was asked for, if it does. It follows cli_report_all(). */
void cli_explain_lacks(const struct cli_reports *reports);

#endif
