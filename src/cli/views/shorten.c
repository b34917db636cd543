#include "cli/views/shorten.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/caps.h"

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

void cli_show_shortened(struct kpi_report *report, const char *name, size_t room) {
    enum { ELLIPSIS = 3 };
    /* Parameters go first, since instances of a template differ in their arguments. */
    static const struct detail details[] = {{2, 2}, {2, 1}, {2, 0}, {1, 0}, {0, 0}};
    char buffer[KPI_LONGEST_NAME + 2];
    struct kpi_text text = kpi_text_of(name);
    for (size_t i = 0; i < KPI_LENGTH(details) && text.length > room; i++)
        text = without_inner_parts(name, details[i], buffer, sizeof buffer);
    if (text.length > room && room > ELLIPSIS) {
        struct kpi_text head = kpi_truncate(text, (room - ELLIPSIS) / 3);
        size_t start = text.length - (room - ELLIPSIS - head.length);
        while (start < text.length && (text.bytes[start] & 0xc0) == 0x80)
            start++;
        kpi_show_text(report, head);
        kpi_puts(report, "...");
        text = (struct kpi_text){text.bytes + start, text.length - start};
    }
    kpi_show_text(report, text);
}
