/* Findings: the few things in a profile that say why it was slow, where the evidence is strong.
 * docs/why-slow.md says what they mean, and the judges in findings.c have the rules.
 *
 * A new kind needs a judge in findings.c, and its name and sentence in output/findings.c. */
#ifndef KPI_PROFILE_FINDINGS_H
#define KPI_PROFILE_FINDINGS_H

#include "profile/slowest.h"
#include "profile/straggler.h"

/* In the order in which they are shown, and in which they get a place. A straggler is of the whole
 * job, and has its place before any of the others. */
enum kpi_finding_kind { KPI_WAITING, KPI_SLOW_CALL, KPI_DRIFT, KPI_STRAGGLER, KPI_FINDING_KINDS };

enum { KPI_MOST_FINDINGS = 3 };

struct kpi_finding {
    enum kpi_finding_kind kind;
    const kp_node *node;  /* the scope that it is about */
    const kp_node *cause; /* that scope, or the one inside it where the time went */
    double weight;        /* the time at stake, by which those of one kind are ranked */
    /* Of waiting, its part of the scope's time. Of a slow call or drift, how many times slower. */
    double figure;
    const struct kpi_slow_call *call; /* These three are of a slow call. */
    int place;                        /* among its scope's slowest, from 0 */
    struct kpi_inside part;           /* its time in `cause` */
    struct kpi_straggler straggler;
};

struct kpi_findings {
    struct kpi_finding each[KPI_MOST_FINDINGS];
    size_t count;
};

/* Those of a finished profile, whichever of its scopes a view hides. None if `scratch` fails. */
struct kpi_findings kpi_findings_of(struct kpi_arena *scratch, const kp_profile *profile);

#endif
