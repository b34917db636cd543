/* A process that forks and then ends without a report, as on the way to a daemon, leaves its counts
 * and its file's name to one of its descendants. */
#ifndef KPI_RUNTIME_INHERITANCE_H
#define KPI_RUNTIME_INHERITANCE_H

#include "record/forked.h"

void kpi_inheritance_before_fork(void);
/* Call this before the recorder is reset. */
void kpi_inheritance_after_fork(const struct kpi_forked_threads *threads);

/* Copies the parent's counts, before the child's first use of kprof overwrites them. */
void kpi_inheritance_preserve(void);
/* True in a forked child that has not used kprof since. */
bool kpi_is_untouched_child(void);

/* Takes over from the forebears that have ended. At the last chance it waits briefly for one that
 * may be about to. */
void kpi_inherit(bool is_last_chance);

/* Whether it has taken over any counts. */
bool kpi_has_inherited(void);

/* True in a process that was not forked, and in its heir. */
bool kpi_is_first_or_its_heir(void);

/* The first is for a profile that is being collected, and the second for when it is finished. That
 * gives it its start too, which tells apart forked children with one pid. */
void kpi_inheritance_add_counts(kp_profile *profile);
void kpi_inheritance_add_run(kp_profile *profile, bool has_added_counts);

/* A reset forgets the inherited counts, but not the right to the file's name. */
void kpi_inheritance_forget_counts(void);

/* Notes that the process has reported, so that the children that it has so far inherit nothing. Nor
 * do later ones, if the report is a file with this process's pid in its name, since they would not
 * replace that. */
void kpi_inheritance_note_report(bool has_pid_in_name);

#endif
