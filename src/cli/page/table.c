#include "cli/page/table.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void set_value(struct page_table *table, struct page_field field, union page_value value) {
    if (!table->has_all_fields) {
        table->has_all_fields = table->field_count > 0 && !strcmp(field.name, table->fields->name);
        table->failed |= !table->has_all_fields && table->field_count == PAGE_MOST_FIELDS;
        if (!table->has_all_fields && !table->failed)
            table->fields[table->field_count++] = field;
    }
    if (table->value_count == table->capacity && !table->failed) {
        table->capacity = 2 * table->capacity + 64;
        union page_value *grown = realloc(table->values, table->capacity * sizeof value);
        table->values = grown ? grown : table->values;
        table->failed = !grown;
    }
    if (!table->failed)
        table->values[table->value_count++] = value;
}

void page_set(struct page_table *table, const char *field, double number) {
    set_value(table, (struct page_field){field, PAGE_NUMBER},
              (union page_value){.number = __builtin_isfinite(number) ? number : KPI_UNKNOWN});
}

void page_set_count(struct page_table *table, const char *field, int64_t count) {
    page_set_figure(table, field, (double)count);
}

void page_set_figure(struct page_table *table, const char *field, double figure) {
    page_set(table, field, figure < 0 ? KPI_UNKNOWN : figure);
}

void page_set_share(struct page_table *table, const char *field, double weight, double whole) {
    double share = kpi_share(weight, whole);
    page_set(table, field, kpi_is_known(share) ? (double)kpi_round(share * 1000) / 1000 : share);
}

void page_set_text(struct page_table *table, const char *field, const char *text) {
    set_value(table, (struct page_field){field, PAGE_TEXT},
              (union page_value){.text = text ? text : ""});
}

void page_set_source_text(struct page_table *table, const char *field, const char *text) {
    set_value(table, (struct page_field){field, PAGE_SOURCE_TEXT},
              (union page_value){.text = text ? text : ""});
}

/* No "<" is written as it is, so that no text can end the script element. */
static void put_text(struct kpi_report *report, const char *text, bool keeps_tabs) {
    kpi_puts(report, "\"");
    for (struct kpi_text rest = kpi_text_of(text); rest.length > 0;) {
        struct kpi_character character = kpi_decode(rest.bytes, rest.length);
        if (character.code == '\t' && keeps_tabs) {
            kpi_puts(report, "\\t");
        } else if (!kpi_is_printable(character.code)) {
            char escape[KPI_ESCAPE_SIZE];
            kpi_puts(report, "\\");
            kpi_put(report, escape, kpi_escape(rest.bytes, character, escape));
        } else if (character.code == '<' || character.code == '"' || character.code == '\\') {
            kpi_printf(report, "\\u%04x", (unsigned)character.code);
        } else {
            kpi_put(report, rest.bytes, character.length);
        }
        rest.bytes += character.length;
        rest.length -= character.length;
    }
    kpi_puts(report, "\"");
}

static void put_number(struct kpi_report *report, double number) {
    if (!kpi_is_known(number))
        kpi_puts(report, "null");
    else if (__builtin_fabs(number) < 0x1p63 && number == (double)(int64_t)number)
        kpi_put_integer(report, (int64_t)number);
    else
        kpi_printf(report, "%.15g", number);
}

/* Whether a field's numbers equal those that start at value `other` and lie `step` apart. */
static bool has_same_numbers(const struct page_table *table, size_t field, size_t other,
                             size_t step) {
    for (size_t at = field; at < table->value_count; at += table->field_count, other += step) {
        double a = table->values[at].number, b = table->values[other].number;
        if (a != b && (kpi_is_known(a) || kpi_is_known(b)))
            return false;
    }
    return true;
}

/* Whether a field's numbers are whole once multiplied by `scale`, and small enough that the steps
 * between them are exact in the script. */
static bool can_pack(const struct page_table *table, size_t field, double scale) {
    for (size_t at = field; at < table->value_count; at += table->field_count) {
        double number = table->values[at].number;
        if (kpi_is_known(number) && (__builtin_fabs(number * scale) > 0x1p50 ||
                                     (double)kpi_round(number * scale) / scale != number))
            return false;
    }
    return true;
}

static void put_code(struct kpi_report *report, uint64_t code) {
    char digits[16], *first = digits + sizeof digits;
    *--first = (char)('!' + code % 27);
    for (code /= 27; code > 0; code /= 64)
        *--first = (char)('?' + code % 64);
    kpi_put(report, first, (size_t)(digits + sizeof digits - first));
}

enum { UNKNOWN_CODE, REPEAT_CODE, FIRST_STEP_CODE };

static void put_run(struct kpi_report *report, uint64_t code, size_t count) {
    for (size_t i = 0; i < (count > 3 ? 1 : count); i++)
        put_code(report, code);
    if (count > 3) {
        put_code(report, REPEAT_CODE);
        put_code(report, count - 1);
    }
}

static void put_packed(struct kpi_report *report, const struct page_table *table, size_t field,
                       double scale) {
    int64_t last = 0;
    uint64_t run_code = UNKNOWN_CODE;
    size_t run_length = 0;
    kpi_puts(report, scale > 1 ? "%" : "#");
    for (size_t at = field; at < table->value_count; at += table->field_count) {
        uint64_t code = UNKNOWN_CODE;
        if (kpi_is_known(table->values[at].number)) {
            int64_t step = kpi_round(table->values[at].number * scale) - last;
            code = FIRST_STEP_CODE + (uint64_t)(step < 0 ? -2 * step - 1 : 2 * step);
            last += step;
        }
        if (code != run_code) {
            put_run(report, run_code, run_length);
            run_code = code;
            run_length = 0;
        }
        run_length++;
    }
    put_run(report, run_code, run_length);
}

static void put_numbers(struct kpi_report *report, const struct page_table *table, size_t field) {
    if (has_same_numbers(table, field, field, 0)) {
        put_number(report, table->values[field].number);
        return;
    }
    for (size_t other = 0; other < field; other++) {
        if (table->fields[other].type == PAGE_NUMBER &&
            has_same_numbers(table, field, other, table->field_count)) {
            put_text(report, table->fields[other].name, false);
            return;
        }
    }
    double scale = can_pack(table, field, 1) ? 1 : can_pack(table, field, 1000) ? 1000 : 0;
    if (scale > 0) {
        put_packed(report, table, field, scale);
        return;
    }
    for (size_t at = field; at < table->value_count; at += table->field_count) {
        kpi_puts(report, at == field ? "[" : ",");
        put_number(report, table->values[at].number);
    }
    kpi_puts(report, "]");
}

static void put_texts(struct kpi_report *report, const struct page_table *table, size_t field) {
    for (size_t at = field, step = table->field_count; at < table->value_count;) {
        const char *text = table->values[at].text;
        kpi_puts(report, at == field ? "[" : ",");
        put_text(report, text, table->fields[field].type == PAGE_SOURCE_TEXT);
        size_t repeats = 0;
        for (at += step; at < table->value_count && !strcmp(text, table->values[at].text);
             at += step)
            repeats++;
        if (repeats > 0)
            kpi_printf(report, ",%zu", repeats);
    }
    kpi_puts(report, "]");
}

void page_put_table(struct kpi_report *report, struct page_table *table, const char *name_format,
                    ...) {
    char name[64];
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(name, sizeof name, name_format, arguments);
    va_end(arguments);
    report->scratch->failed |= table->failed;
    if (table->field_count > 0 && !table->failed) {
        kpi_printf(report, "<script type=\"text/plain\" id=\"data-%s\" data-rows=\"%zu\">", name,
                   page_row_count(table));
        for (size_t field = 0; field < table->field_count; field++) {
            kpi_printf(report, "%s%s:", field ? "\n" : "", table->fields[field].name);
            if (table->fields[field].type == PAGE_NUMBER)
                put_numbers(report, table, field);
            else
                put_texts(report, table, field);
        }
        kpi_puts(report, "</script>\n");
    }
    free(table->values);
    *table = (struct page_table){0};
}
