/* From an offset in a program or library to a function and a line. What has been looked up is kept
 * until the command ends. */
#ifndef CLI_RUN_SYMBOLS_H
#define CLI_RUN_SYMBOLS_H

#include "base/text.h"
#include "cli/run/draft.h"
#include "cli/system_code.h"

/* The stack of `scope`, a node of `draft->tallied`, that goes on from `caller` (NULL at first) to
 * the code at `offset` in the file `object`, with a frame for each function inlined there. The
 * offset must lie in the instruction, so pass a return address less one. `object` is a path name as
 * in /proc/PID/maps, or empty, and must last as long as the draft. NULL without memory. */
struct kpi_stack *cli_extend_stack(struct cli_draft *draft, kp_node *scope,
                                   struct kpi_stack *caller, const char *object, uint64_t offset);

/* The `caller` to start from for a stack whose outer frames are unknown. */
struct kpi_stack *cli_cut_stack(struct cli_draft *draft, kp_node *scope);

/* A text that is unknown is empty, and such a line is 0. */
struct cli_line {
    const char *file;
    int number;
};

/* The name of the function there, demangled and without a return type; empty if it is unknown. */
const char *cli_function_at(const char *object, uint64_t offset);

/* The line there. */
struct cli_line cli_line_at(const char *object, uint64_t offset);

/* The file that defines the function there, if that is static; else empty. */
const char *cli_home_at(const char *object, uint64_t offset);

/* The first of the lines that begin there. At the start of a function, that is its heading. */
struct cli_line cli_first_line_at(const char *object, uint64_t offset);

enum cli_lack { CLI_LACKS_NOTHING, CLI_LACKS_LINES, CLI_LACKS_SYMBOLS, CLI_LACKS_FILE };
/* What keeps the object's code from having names or lines. */
enum cli_lack cli_lack_of(const char *object);

#endif
