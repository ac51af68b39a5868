/* Delimited text, as programs and spreadsheets write it. */
#ifndef CLI_CASES_CSV_H
#define CLI_CASES_CSV_H

#include "cli/common/report.h"

#include <stdbool.h>

enum { CLI_CSV_MAX_FIELDS = 64, CLI_CSV_ROW_SIZE = 4096 };

/* Makes a string for the caller to free from UTF-16, or from any encoding that extends ASCII.
 * Byte-order marks are dropped, and every line ends in '\n'. */
cli_status cli_csv_decode(const unsigned char *bytes, size_t size, char **text);

typedef struct cli_csv_reader {
    const char *rest;
    size_t line; /* of rest, counted from 1 */
    char separator;
} cli_csv_reader;

typedef struct cli_csv_row {
    size_t count; /* up to the last field that is not empty */
    char *fields[CLI_CSV_MAX_FIELDS];
    char storage[CLI_CSV_ROW_SIZE];
} cli_csv_row;

/* Reads the next row, without quotes and without spaces around its fields. After a
 * failure, the row holds the fields before it. */
cli_status cli_csv_read_row(cli_csv_reader *reader, cli_csv_row *row);

/* Cuts spaces, no-break spaces included, from both ends. */
char *cli_csv_trim(char *text);

/* Prints text as one field on stdout, in quotes if it needs them. */
void cli_csv_print_field(const char *text);

#endif
