/* Memory for messages. It is not from malloc, or --heap would count it as the program's. */
#ifndef KPI_MPI_BUFFER_H
#define KPI_MPI_BUFFER_H

#include <stddef.h>
#include <sys/mman.h>

enum { KPI_BUFFER_HEAD = 16 }; /* It holds the mapping's size. */

/* Gives zeroed bytes, or NULL. */
static inline char *kpi_buffer_new(size_t length) {
    size_t size = KPI_BUFFER_HEAD + length;
    size_t *head = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (head == MAP_FAILED)
        return NULL;
    *head = size;
    return (char *)head + KPI_BUFFER_HEAD;
}

/* Accepts NULL. */
static inline void kpi_buffer_free(char *bytes) {
    if (!bytes)
        return;
    size_t *head = (void *)(bytes - KPI_BUFFER_HEAD);
    munmap(head, *head);
}

#endif
