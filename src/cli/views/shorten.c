#include "cli/views/shorten.h"

#include <ctype.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/caps.h"
#include "base/sort.h"
#include "profile/stacks.h"

/* The < and > of an operator's name are no brackets. */
static size_t length_of_operator(const char *text) {
    size_t length = strlen("operator");
    return strncmp(text, "operator", length) ? 0 : length + strspn(text + length, "<>=-");
}

/* How many pairs of brackets are shown, in a template's arguments and in a function's parameters.
 */
struct detail {
    int arguments, parameters;
};

/* Copies a name with ".." for all that is in more brackets than that. */
static struct kpi_text without_inner_parts(const char *name, struct detail detail, char *to,
                                           size_t size) {
    static const char anonymous[] = "(anonymous namespace)::";
    size_t length = 0, plain = 0;
    int depth = 0, levels = 0;
    bool is_hiding = false;
    for (const char *at = name; *at && length + 2 < size; at++) {
        while (!strncmp(at, anonymous, strlen(anonymous)) && at[strlen(anonymous)])
            at += strlen(anonymous);
        plain = plain ? plain - 1 : length_of_operator(at);
        /* A name may begin with a bracket, as "<T as U>::f" does. */
        depth -= !plain && depth > 0 && (*at == ')' || *at == '>');
        if (depth <= levels) {
            to[length++] = *at;
        } else if (!is_hiding) {
            to[length++] = '.';
            to[length++] = '.';
        }
        is_hiding = depth > levels;
        if (depth == 0)
            levels = *at == '(' ? detail.parameters : detail.arguments;
        depth += !plain && at > name && (*at == '(' || *at == '<');
    }
    return (struct kpi_text){to, length};
}

/* Parameters go first, since instances of a template differ in their arguments. */
static const struct detail details[] = {{2, 2}, {2, 1}, {2, 0}, {1, 0}, {0, 0}};

enum {
    FORMS = 1 + KPI_LENGTH(details),
    ELLIPSIS = 3,
    FAMILY_ROOM = 12,    /* Names that look the same in more room do so in this much. */
    MOST_COMPARED = 256, /* A larger family is only numbered. */
    TAG_SIZE = 32,
};

/* The middle is left out unless `tail` is empty. */
struct shown {
    struct kpi_text head, tail;
};

struct name {
    struct kpi_text forms[FORMS]; /* whole, and then in less and less detail */
    struct shown family;
};

struct cli_rivals {
    struct kpi_arena *arena;
    const kp_profile *unread;
    struct name **names; /* each once, by family and then by text */
    size_t count;
};

static struct shown without_middle(struct kpi_text text, size_t room) {
    if (text.length <= room || room <= ELLIPSIS)
        return (struct shown){text, kpi_text_of("")};
    struct kpi_text head = kpi_truncate(text, (room - ELLIPSIS) / 3);
    size_t start = text.length - (room - ELLIPSIS - head.length);
    while (start < text.length && (text.bytes[start] & 0xc0) == 0x80)
        start++;
    return (struct shown){head, {text.bytes + start, text.length - start}};
}

static struct shown fitted(const struct name *name, size_t room) {
    const struct kpi_text *form = name->forms;
    while (form->length > room && form < name->forms + FORMS - 1)
        form++;
    return without_middle(*form, room);
}

/* The result borrows `text`, and takes the rest from the arena. NULL without memory. */
static struct name *new_name(struct kpi_arena *arena, const char *text) {
    struct name *name = kpi_new(arena, struct name);
    if (!name)
        return NULL;
    name->forms[0] = kpi_text_of(text);
    for (size_t i = 1; i < FORMS; i++) {
        char buffer[KPI_LONGEST_NAME + 2];
        struct kpi_text form = without_inner_parts(text, details[i - 1], buffer, sizeof buffer);
        name->forms[i] = (struct kpi_text){kpi_copy_text(arena, buffer, form.length), form.length};
        if (!name->forms[i].bytes)
            return NULL;
    }
    name->family = without_middle(name->forms[FORMS - 1], FAMILY_ROOM);
    return name;
}

static int compare_texts(struct kpi_text a, struct kpi_text b) {
    return a.length == b.length ? memcmp(a.bytes, b.bytes, a.length) : a.length < b.length ? -1 : 1;
}

static int compare_shown(struct shown a, struct shown b) {
    int order = compare_texts(a.tail, b.tail);
    return order ? order : compare_texts(a.head, b.head);
}

static bool is_before(const void *a, const void *b, const void *context) {
    const struct name *first = a, *second = b;
    int order = compare_shown(first->family, second->family);
    (void)context;
    return (order ? order : strcmp(first->forms->bytes, second->forms->bytes)) < 0;
}

struct cli_rivals *cli_rivals_in(struct kpi_arena *arena, const kp_profile *profile) {
    struct cli_rivals *rivals = kpi_new(arena, struct cli_rivals);
    if (rivals)
        *rivals = (struct cli_rivals){.arena = arena, .unread = profile};
    return rivals;
}

static bool is_earlier_text(const void *a, const void *b, const void *context) {
    (void)context;
    return strcmp(a, b) < 0;
}

static void read_rivals(struct cli_rivals *rivals) {
    const kp_profile *profile = rivals->unread;
    size_t count = 0, most = profile->node_count + profile->frames.count;
    const char **texts = kpi_allocate(rivals->arena, most * sizeof *texts);
    rivals->names = kpi_allocate(rivals->arena, most * sizeof(struct name *));
    rivals->unread = NULL;
    if (!texts || !rivals->names)
        return;
    for (uint32_t i = 1; i < profile->node_count; i++)
        texts[count++] = kp_node_name(profile->nodes[i]);
    for (size_t i = 0; i < profile->frames.count; i++)
        texts[count++] = kpi_frame_at(profile, i)->name;
    kpi_sort(rivals->arena, (void **)texts, count, is_earlier_text, NULL);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(texts[i], texts[i - 1]) != 0)
            rivals->count += !!(rivals->names[rivals->count] = new_name(rivals->arena, texts[i]));
    kpi_sort(rivals->arena, (void **)rivals->names, rivals->count, is_before, NULL);
}

/* The names that may look like one name, which would stand at `place` among them. */
struct family {
    struct name *const *names;
    size_t count, place;
};

/* It ends one past MOST_COMPARED in a larger family. */
static struct family family_of(const struct cli_rivals *rivals, const struct name *name) {
    size_t first = 0, place = 0;
    for (size_t end = rivals->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (compare_shown(rivals->names[middle]->family, name->family) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    for (size_t end = rivals->count - first; place < end;) {
        size_t middle = place + (end - place) / 2;
        if (is_before(rivals->names[first + middle], name, NULL))
            place = middle + 1;
        else
            end = middle;
    }
    struct family family = {rivals->names + first, 0, place};
    while (first + family.count < rivals->count && family.count <= MOST_COMPARED &&
           compare_shown(family.names[family.count]->family, name->family) == 0)
        family.count++;
    return family;
}

static bool is_in_word(char letter) {
    return isalnum((unsigned char)letter) || letter == '_' || (letter & 0x80);
}

/* The word in which a text first differs from another, without the standard library's namespaces.
 * It may be empty. */
static struct kpi_text differing_word(const char *text, const char *other) {
    const char *end = text;
    for (; *end && *end == *other; other++)
        end++;
    const char *start = end;
    while (start > text && is_in_word(start[-1]))
        start--;
    for (end += *end && !strchr(",<>()", *end); is_in_word(*end);)
        end++;
    while ((!strncmp(start, "std::", 5) || !strncmp(start, "__", 2)) && !strncmp(end, "::", 2))
        for (start = end += 2; is_in_word(*end);)
            end++;
    return (struct kpi_text){start, (size_t)(end - start)};
}

static bool looks_alike(const struct name *name, const struct name *other, size_t room) {
    return compare_shown(fitted(name, room), fitted(other, room)) == 0 &&
           compare_texts(*name->forms, *other->forms) != 0;
}

/* Lists the words that tell a name from those that look like it, in the order in which it has them.
 * False if they do not, or are too long. */
static bool list_words(char tag[TAG_SIZE], struct family family, const struct name *name,
                       size_t room) {
    struct kpi_text words[MOST_COMPARED];
    size_t count = 0, length = 0;
    for (size_t i = 0; i < family.count; i++) {
        if (!looks_alike(name, family.names[i], room))
            continue;
        const char *own = name->forms->bytes, *other = family.names[i]->forms->bytes;
        words[count] = differing_word(own, other);
        if (words[count].length == 0 || !compare_texts(words[count], differing_word(other, own)))
            return false;
        count++;
    }
    *tag = '\0';
    for (const char *done = name->forms->bytes;;) {
        const struct kpi_text *next = NULL;
        for (const struct kpi_text *word = words; word < words + count; word++)
            if (word->bytes + word->length > done && (!next || word->bytes < next->bytes))
                next = word;
        if (!next)
            return true;
        const char *joint = length ? " " : " {";
        if (length + strlen(joint) + next->length + sizeof "}" > TAG_SIZE)
            return false;
        kpi_format(tag + length, TAG_SIZE - length, "%s%.*s}", joint, (int)next->length,
                   next->bytes);
        length = strlen(tag) - 1;
        done = next->bytes + next->length;
    }
}

/* Returns the room that the tag leaves. The tag costs detail, so that more names may look alike. */
static size_t choose_tag(char tag[TAG_SIZE], struct family family, const struct name *name,
                         size_t room) {
    size_t taken = 0;
    while (family.count <= MOST_COMPARED && list_words(tag, family, name, room - taken) &&
           strlen(tag) <= room / 3) {
        if (strlen(tag) <= taken)
            return room - taken;
        taken = strlen(tag);
    }
    kpi_format(tag, TAG_SIZE, " #%zu", family.place + 1);
    return room - strlen(tag);
}

void cli_show_shortened(struct kpi_report *report, struct cli_rivals *rivals, const char *text,
                        size_t room) {
    KPI_SCRATCH(scratch);
    const struct name *name = strlen(text) > room ? new_name(&scratch, text) : NULL;
    if (!name) {
        kpi_show_text(report, kpi_text_of(text));
        return;
    }
    char tag[TAG_SIZE] = "";
    if (rivals && rivals->unread)
        read_rivals(rivals);
    if (rivals && rivals->count > 0 && room > FAMILY_ROOM)
        room = choose_tag(tag, family_of(rivals, name), name, room);
    struct shown shown = fitted(name, room);
    kpi_show_text(report, shown.head);
    kpi_puts(report, shown.tail.length > 0 ? "..." : "");
    kpi_show_text(report, shown.tail);
    kpi_show_text(report, kpi_text_of(tag));
}
