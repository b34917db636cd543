/* All of the page's data is tables. Each is a script element with a line for each field, which
 * scripts/tables.js decodes when a view first needs it. A line is the field's name, a colon, and:
 *
 *   [1.5,null,3]   its value in each row as JSON, with null where it is unknown
 *   ["a",2,"b"]    its texts, where a number repeats the last text so many times
 *   7 or null      the value that all rows have
 *   "total"        the name of an earlier field that has the same values
 *   # or %         and then packed whole numbers, or packed thousandths
 *
 * Packing is there because a browser takes about 10 ms to load each megabyte. A packed field is a
 * series of codes. 0 is an unknown value, and 1 says that the next code is how often to repeat the
 * one before. Any other is 2 plus the step from the last known value, where the steps 0, -1, 1, -2
 * count as 0, 1, 2, 3. A code has any number of digits from '?' to '~', in base 64 and the highest
 * first, and ends with one from '!' to ';', in base 27. So it never holds a '<'. */
#ifndef CLI_PAGE_TABLE_H
#define CLI_PAGE_TABLE_H

#include "output/report.h"

enum { PAGE_MOST_FIELDS = 32 };

/* Starts as all zero. Every row must set the same fields, in the same sequence. */
struct page_table {
    struct page_field {
        const char *name;
        enum { PAGE_NUMBER, PAGE_TEXT, PAGE_SOURCE_TEXT } type;
    } fields[PAGE_MOST_FIELDS];
    union page_value {
        double number;
        const char *text;
    } * values; /* row after row */
    size_t field_count, value_count, capacity;
    bool has_all_fields, failed;
};

/* Sets the next field. The first field's name, when it comes again, begins the next row. A number
 * that is not finite is unknown. */
void page_set(struct page_table *table, const char *field, double number);

/* The same for the model's counts and times, which are unknown if they are negative. */
void page_set_count(struct page_table *table, const char *field, int64_t count);
void page_set_figure(struct page_table *table, const char *field, double figure);

/* The same for a weight's share of a whole, as exact as the views show it. */
void page_set_share(struct page_table *table, const char *field, double weight, double whole);

/* The text is borrowed until the table is written, and NULL is empty. What is not printable is
 * escaped as in a terminal, except that source text keeps its tabs. */
void page_set_text(struct page_table *table, const char *field, const char *text);
void page_set_source_text(struct page_table *table, const char *field, const char *text);

/* How many rows it has, between two rows. */
static inline size_t page_row_count(const struct page_table *table) {
    return table->field_count ? table->value_count / table->field_count : 0;
}

/* Writes the table under a name, unless it has no rows. Then frees it and leaves it all zero. */
void page_put_table(struct kpi_report *report, struct page_table *table, const char *name_format,
                    ...) __attribute__((format(printf, 3, 4)));

#endif
