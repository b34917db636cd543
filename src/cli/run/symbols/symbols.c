#include "cli/run/symbols.h"

#include <dlfcn.h>

#include "cli/run/symbols/namesakes.h"
#include "cli/run/symbols/spelling.h"
#include "reader/read.h"

const char *cli_function_at(const char *path, uint64_t offset) {
    struct cli_object *object = cli_object_at(path);
    uint64_t address = cli_address_of(object->elf, offset);
    const char *symbol = cli_symbol_at(object, address);
    struct cli_unit *unit = cli_unit_at(object, address);
    if (symbol)
        return cli_spell_symbol(symbol, unit, address);
    Dwarf_Die *entry = cli_function_in(unit, address);
    return entry ? cli_spell_entry(unit, entry) : "";
}

struct cli_line cli_line_at(const char *path, uint64_t offset) {
    struct cli_object *object = cli_object_at(path);
    uint64_t address = cli_address_of(object->elf, offset);
    return cli_line_in(cli_unit_at(object, address), address);
}

const char *cli_home_at(const char *path, uint64_t offset) {
    struct cli_object *object = cli_object_at(path);
    uint64_t address = cli_address_of(object->elf, offset);
    struct cli_unit *unit = cli_unit_at(object, address);
    return cli_home_of(unit, cli_function_in(unit, address));
}

struct cli_line cli_first_line_at(const char *path, uint64_t offset) {
    struct cli_object *object = cli_object_at(path);
    uint64_t address = cli_address_of(object->elf, offset);
    return cli_first_line_in(cli_unit_at(object, address), address);
}

enum cli_lack cli_lack_of(const char *path) {
    struct cli_object *object = cli_object_at(path);
    return !object->module            ? CLI_LACKS_FILE
           : cli_has_units(object)    ? CLI_LACKS_NOTHING
           : !object->has_own_symbols ? CLI_LACKS_SYMBOLS
                                      : CLI_LACKS_LINES;
}

enum { MOST_FRAMES = 64 };

/* The frames of one address, outermost first. */
struct expansion {
    const char *object;
    uint64_t offset;
    int count;
    struct kpi_frame **frames;
};

/* Code without a name goes by where its function starts, so that the function stays in one piece.
 */
static struct kpi_frame outermost_frame(const char *path, uint64_t offset) {
    struct kpi_frame frame = {.function = cli_function_at(path, offset), .object = path};
    if (*frame.function)
        return frame;
    const struct cli_object *object = cli_object_at(path);
    uint64_t address = cli_address_of(object->elf, offset);
    if (cli_is_in_stub(object, address))
        frame.function = CLI_STUB_NAME;
    else
        frame.offset = (int64_t)(offset - (address - cli_function_start(object, address)));
    return frame;
}

static int frames_at(const char *path, uint64_t offset, struct kpi_frame *frames,
                     const char **homes) {
    struct cli_object *object = cli_object_at(path);
    uint64_t address = cli_address_of(object->elf, offset);
    struct cli_unit *unit = cli_unit_at(object, address);
    struct cli_inlined_call calls[MOST_FRAMES - 1];
    int count = cli_inlined_calls_in(unit, address, calls, MOST_FRAMES - 1);
    frames[0] = outermost_frame(path, offset);
    for (int i = 0; i < count; i++)
        frames[i + 1] = (struct kpi_frame){.function = cli_spell_entry(unit, &calls[i].callee),
                                           .object = path,
                                           .kind = KPI_FRAME_INLINED};
    for (int i = 0; i <= count; i++) {
        struct cli_line line = i < count ? calls[i].from : cli_line_in(unit, address);
        frames[i].file = line.file;
        frames[i].line = line.number;
        homes[i] = cli_home_of(unit, i ? &calls[i - 1].callee : cli_function_in(unit, address));
    }
    return count + 1;
}

/* A stand-in only passes the program's call on to its namesake in the C library. */
static bool is_stand_in(const char *object, uint64_t offset) {
    return !strcmp(basename(object), "libkprof_run_waits.so") &&
           dlsym(RTLD_DEFAULT, cli_function_at(object, offset));
}

/* kprof reads clocks and raises its shield only for itself, never on behalf of the program. */
static bool is_part_of_own_caller(const struct kpi_frame *frame) {
    return !strcmp(frame->object, CLI_OWN_OBJECT) || !strcmp(frame->object, "[vdso]") ||
           strstr(frame->function, "clock_gettime") || strstr(frame->function, "errno_location") ||
           strstr(frame->function, "pthread_setcancelstate");
}

static void expand(struct cli_draft *draft, struct expansion *expansion) {
    const char *object = expansion->object;
    struct kpi_frame frames[MOST_FRAMES] = {{.object = CLI_OWN_OBJECT}};
    const char *homes[MOST_FRAMES] = {""};
    int count = 1;
    if (strncmp(basename(object), "libkprof", strlen("libkprof")) != 0) {
        count = frames_at(object, expansion->offset, frames, homes);
        if (!frames[0].line && *object == '/' && !cli_is_system_path(object))
            kpi_intern_text(draft->scratch, &draft->objects, object);
    }
    expansion->frames = kpi_allocate(draft->scratch, (size_t)count * sizeof(void *));
    for (; expansion->frames && expansion->count < count; expansion->count++) {
        int i = expansion->count;
        struct kpi_frame *frame = kpi_profile_frame(draft->tallied, &frames[i]);
        expansion->frames[i] = frame;
        if (frame && (frame->line || *homes[i]) && !cli_is_system_frame(frame))
            cli_note_home(draft, &frame->function, homes[i]);
    }
}

struct kpi_stack *cli_extend_stack(struct cli_draft *draft, kp_node *scope,
                                   struct kpi_stack *caller, const char *object, uint64_t offset) {
    if (caller && is_stand_in(object, offset))
        return caller;
    struct expansion key = {.object = object, .offset = offset};
    struct expansion *expansion = kpi_intern(draft->scratch, &draft->addresses, &key,
                                             offsetof(struct expansion, count), sizeof key);
    if (!expansion)
        return NULL;
    if (!expansion->frames)
        expand(draft, expansion);
    /* A call into kprof is one frame. */
    if (caller && !strcmp(caller->frame->object, CLI_OWN_OBJECT) && expansion->count > 0 &&
        expansion->frames[0] && is_part_of_own_caller(expansion->frames[0]))
        return caller;
    /* Inlined frames give way, so that the stack is never too deep for a file. */
    int room = KPI_FILE_MOST_DEPTH - KPI_DEEPEST_STACK - 1 - (caller ? caller->depth : 0);
    for (int i = 0; i < expansion->count && (i == 0 || i < room); i++)
        caller = kpi_profile_stack(draft->tallied, scope, caller, expansion->frames[i]);
    return caller;
}

struct kpi_stack *cli_cut_stack(struct cli_draft *draft, kp_node *scope) {
    struct kpi_frame missing = {.kind = KPI_FRAME_MISSING};
    return kpi_profile_stack(draft->tallied, scope, NULL,
                             kpi_profile_frame(draft->tallied, &missing));
}
