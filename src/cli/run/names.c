/* Gives instrumented functions and parallel regions their names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/caps.h"
#include "base/hash.h"
#include "base/signature.h"
#include "cli/copy.h"
#include "cli/run/draft.h"
#include "cli/run/symbols/namesakes.h"
#include "cli/run/symbols/objects.h"
#include "profile/amounts.h"
#include "profile/merge.h"
#include "profile/sum/merger.h"

struct function {
    char token[32 + sizeof KPI_OMP_REGION];
    const char *name; /* NULL if no scope has that token */
    struct cli_line line;
    bool has_own_scope; /* of KP_FUNC, or another with its name */
    size_t length;      /* of its name, before a namesake made that longer */
};

struct naming {
    struct cli_draft *draft;
    struct kpi_set functions;
};

static bool is_region(const char *name) {
    return !strncmp(name, KPI_OMP_REGION, strlen(KPI_OMP_REGION));
}

static struct function *function_of(struct naming *naming, struct kpi_text token) {
    struct function key = {.token = ""};
    const char *start = token.bytes + (is_region(token.bytes) ? strlen(KPI_OMP_REGION) : 0);
    if (token.length >= sizeof key.token || !memchr(token.bytes, '+', token.length) ||
        strncmp(start, KPI_TOKEN_START, strlen(KPI_TOKEN_START)) != 0)
        return NULL;
    memcpy(key.token, token.bytes, token.length);
    return kpi_intern(naming->draft->scratch, &naming->functions, &key, sizeof key.token,
                      sizeof key);
}

static const char *joined(struct cli_draft *draft, const char *first, const char *second) {
    size_t size = strlen(first) + strlen(second) + 1;
    char *both = kpi_allocate(draft->scratch, size);
    if (both)
        snprintf(both, size, "%s%s", first, second);
    return both;
}

/* Without a line, the address tells a function's regions apart. */
static void look_up_region(struct cli_draft *draft, struct function *region, const char *object,
                           unsigned long long offset) {
    const char *body = cli_function_at(object, offset), *suffix = strstr(body, "._omp_fn.");
    struct kpi_text function =
        kpi_function_name((struct kpi_text){body, suffix ? (size_t)(suffix - body) : strlen(body)});
    if (function.length == 0 || *body == '.') /* clang's have no part of the function's name. */
        function = kpi_text_of(*object ? basename(object) : "(unknown)");
    char place[24];
    region->line = cli_first_line_at(object, offset);
    if (region->line.number) {
        snprintf(place, sizeof place, ":%d", region->line.number);
    } else {
        snprintf(place, sizeof place, "+0x%llx", offset);
        if (!cli_is_system_path(object))
            kpi_intern_text(draft->scratch, &draft->objects, object);
    }
    function = kpi_truncate(function, KPI_LONGEST_NAME - sizeof KPI_OMP_REGION - sizeof place);
    char name[KPI_LONGEST_NAME];
    snprintf(name, sizeof name, KPI_OMP_REGION "%.*s", (int)function.length, function.bytes);
    region->name = joined(draft, name, place);
    if (region->name && region->line.number)
        cli_note_home(draft, &region->name, region->line.file);
}

static void look_up(struct cli_draft *draft, struct function *function, const char *object) {
    unsigned long long offset = strtoull(strchr(function->token, '+'), NULL, 16);
    if (is_region(function->token)) {
        look_up_region(draft, function, object, offset);
        return;
    }
    draft->has_functions = true;
    function->name = cli_function_at(object, offset);
    function->line = cli_line_at(object, offset);
    function->length = strlen(function->name);
    char digits[24];
    snprintf(digits, sizeof digits, "+0x%llx", offset);
    const char *address = joined(draft, *object ? basename(object) : "(unknown)", digits);
    if (!*function->name) {
        function->name = address;
        kpi_intern_text(draft->scratch, &draft->objects, object);
    } else if (cli_lack_of(object) == CLI_LACKS_NOTHING) {
        cli_note_home(draft, &function->name, cli_home_at(object, offset));
    } else if (address) {
        cli_note_home(draft, &function->name, address);
    }
}

static void look_up_all(struct naming *naming, const kp_profile *tree) {
    KPI_EACH_NODE (node, tree) {
        struct function *function = function_of(naming, node->identity.name);
        struct function *around =
            function || node->depth == 0 ? NULL : function_of(naming, node->parent->identity.name);
        naming->draft->has_regions |= is_region(kp_node_name(node));
        if (function && !function->name)
            look_up(naming->draft, function, node->identity.file ? node->identity.file : "");
        if (around && around->name) {
            struct kpi_text inner = kpi_short_name(&node->identity);
            around->has_own_scope |= kpi_text_is(inner, around->name);
        }
    }
}

/* A function with KP_FUNC becomes "solve()", or views by name would count each call twice. */
static void mark_own_scopes(struct naming *naming) {
    for (uint32_t i = 0; i < naming->functions.count; i++) {
        struct function *function = naming->functions.items[i];
        if (function->has_own_scope)
            function->name = cli_keep_format("%.*s()%s", (int)function->length, function->name,
                                             function->name + function->length);
    }
}

static struct kpi_identity named(struct naming *naming, const kp_node *node) {
    const struct function *function =
        kpi_node_is_scope(node) ? function_of(naming, node->identity.name) : NULL;
    if (!function || !function->name)
        return node->identity;
    return (struct kpi_identity){.name = kpi_text_of(function->name),
                                 .hash = kpi_hash_string(function->name),
                                 .file = function->line.number ? function->line.file : NULL,
                                 .line = function->line.number};
}

/* Returns each node's copy by index, or NULL without memory. */
static kp_node **copy_tree(struct naming *naming, const kp_profile *from) {
    kp_profile *into = naming->draft->profile;
    kp_node **copies = kpi_allocate(naming->draft->scratch, from->node_count * sizeof(kp_node *));
    if (!copies)
        return NULL;
    copies[0] = &into->root;
    kpi_merge_amounts(into, &into->root, &from->root);
    for (uint32_t i = 1; i < from->node_count; i++) {
        const kp_node *node = from->nodes[i];
        struct kpi_identity identity = named(naming, node);
        copies[i] = kpi_profile_child(into, copies[node->parent->index], &identity);
        kpi_node_merge(into, copies[i], node);
    }
    return copies;
}

static void copy_warning(struct naming *naming, const struct kpi_diagnostic *warning) {
    kp_profile *into = naming->draft->profile;
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    into->arena->failed |= !stream;
    if (!stream)
        return;
    const char *rest = warning->message;
    for (const char *token; (token = strstr(rest, KPI_TOKEN_START));) {
        size_t length = strspn(token, KPI_TOKEN_START "0123456789abcdef+");
        const size_t before = strlen(KPI_OMP_REGION);
        if ((size_t)(token - rest) >= before && is_region(token - before)) {
            token -= before;
            length += before;
        }
        const struct function *function = function_of(naming, (struct kpi_text){token, length});
        fprintf(stream, "%.*s%s", (int)(token - rest), rest,
                function && function->name ? function->name : "a function");
        rest = token + length;
    }
    fputs(rest, stream);
    if (strstr(warning->message, "still open when \"" KPI_TOKEN_START))
        fputs("; --exclude a function that is meant to leave it open", stream);
    kpi_profile_add_diagnostic(into, warning->kind, fclose(stream) == 0 ? text : warning->message,
                               warning->count);
    free(text);
}

void cli_name_functions(struct cli_draft *draft) {
    struct naming naming = {.draft = draft};
    look_up_all(&naming, draft->written);
    look_up_all(&naming, draft->tallied);
    cli_tell_namesakes_apart(draft);
    mark_own_scopes(&naming);
    kp_node **scopes = copy_tree(&naming, draft->written);
    if (!scopes || !copy_tree(&naming, draft->tallied))
        return;
    cli_copy_beside_tree(draft->profile, draft->written, scopes);
    kpi_copy_tracks(draft->profile, draft->written, scopes, 0);
    draft->profile->origin_us = draft->written->origin_us;
    for (const struct kpi_diagnostic *each = draft->written->diagnostics; each; each = each->next)
        copy_warning(&naming, each);
}
