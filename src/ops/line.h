/* Text in a fixed buffer. Cheaper than snprintf, which would be most of the cost of a plan. What
 * does not fit is cut off. */
#ifndef PCL_OPS_LINE_H
#define PCL_OPS_LINE_H

#include <stddef.h>
#include <stdint.h>

typedef struct pcl_line {
    char *chars;
    size_t capacity;
    size_t length;
} pcl_line;

static inline pcl_line pcl_line_in(char *chars, size_t capacity) {
    chars[0] = '\0';
    return (pcl_line){chars, capacity, 0};
}

static inline void pcl_line_add(pcl_line *line, const char *text) {
    while (*text && line->length + 1 < line->capacity) {
        line->chars[line->length++] = *text++;
    }
    line->chars[line->length] = '\0';
}

static inline void pcl_line_add_number(pcl_line *line, int64_t number) {
    char digits[24];
    char *first = &digits[sizeof digits - 1];
    *first = '\0';
    uint64_t rest = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    do {
        *--first = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest != 0);
    if (number < 0) {
        *--first = '-';
    }
    pcl_line_add(line, first);
}

#endif
