#include "cli/run/symbols/namesakes.h"

#include "cli/run/symbols/objects.h"

struct home {
    const char **name;
    const char *file;
};

/* The functions of one name, each as one of its homes. */
struct namesakes {
    const char *name;
    struct cli_list homes;
};

struct names {
    struct kpi_set texts, namesakes;
};

void cli_note_home(struct cli_draft *draft, const char **name, const char *home) {
    struct home *noted =
        kpi_intern(draft->scratch, &draft->homes, &name, sizeof name, sizeof *noted);
    if (noted)
        noted->file = home;
}

/* How many bytes two paths have in common at their ends. */
static size_t common_end(const char *a, const char *b) {
    size_t count = 0;
    for (size_t i = strlen(a), j = strlen(b); i > 0 && j > 0 && a[--i] == b[--j];)
        count++;
    return count;
}

/* As much of the end of a path as tells it from the others. */
static const char *telling_end(const char *file, const struct cli_list *homes) {
    size_t shared = 0;
    for (size_t i = 0; i < homes->count; i++) {
        const char *other = ((const struct home *)homes->items[i])->file;
        if (strcmp(file, other) != 0 && common_end(file, other) > shared)
            shared = common_end(file, other);
    }
    const char *slash = memrchr(file, '/', strlen(file) - shared);
    return slash ? slash + 1 : file;
}

static struct namesakes *add_to_namesakes(struct kpi_arena *arena, struct names *names,
                                          struct home *home) {
    const char *name = kpi_intern_text(arena, &names->texts, *home->name);
    struct namesakes *namesakes =
        name ? kpi_intern(arena, &names->namesakes, &name, sizeof name, sizeof *namesakes) : NULL;
    for (size_t i = 0; namesakes && i < namesakes->homes.count; i++)
        if (!strcmp(((const struct home *)namesakes->homes.items[i])->file, home->file))
            return namesakes;
    if (namesakes)
        cli_append(arena, &namesakes->homes, home);
    return namesakes;
}

void cli_tell_namesakes_apart(struct cli_draft *draft) {
    struct names names = {0};
    for (uint32_t i = 0; i < draft->homes.count; i++)
        add_to_namesakes(draft->scratch, &names, draft->homes.items[i]);
    for (uint32_t i = 0; i < draft->homes.count; i++) {
        struct home *home = draft->homes.items[i];
        const struct namesakes *namesakes = add_to_namesakes(draft->scratch, &names, home);
        if (namesakes && namesakes->homes.count > 1 && *home->file)
            *home->name = cli_keep_format("%s in %s", namesakes->name,
                                          telling_end(home->file, &namesakes->homes));
    }
}
