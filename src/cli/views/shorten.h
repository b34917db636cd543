/* Fits the names of functions, which in C++ and Rust may fill a screen, into a column. */
#ifndef CLI_VIEWS_SHORTEN_H
#define CLI_VIEWS_SHORTEN_H

#include "output/show.h"

/* The second is for a table that does not keep to the first, as in kpi_show_name(). */
enum { CLI_REPORT_WIDTH = 100, CLI_WIDEST_NAME = 96 };

/* The names that must not be taken for each other: those of a profile's scopes and frames. */
struct cli_rivals;

/* The profile is read when a name is first shortened. NULL without memory. */
struct cli_rivals *cli_rivals_in(struct kpi_arena *arena, const kp_profile *profile);

/* Shows a name in at most `room` columns. It first gives up what is in brackets, from the innermost
 * out, and then its middle. If a rival would then look the same, a tag follows: the words in which
 * the name differs, as in " {float 3}", or else its number, as in " #2". `rivals` may be NULL. */
void cli_show_shortened(struct kpi_report *report, struct cli_rivals *rivals, const char *name,
                        size_t room);

#endif
