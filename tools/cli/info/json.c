/* The survey as JSON, nested as clinfo nests it: "devices" has one entry for each platform. */
#include "cli/info/survey.h"

#include <inttypes.h>
#include <stdio.h>

/* The length of the valid UTF-8 character at text; 0 if there is none. */
static size_t character_length(const unsigned char *text) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80) {
        return 1;
    }
    if (text[0] < 0xC0 || text[0] >= 0xF8) {
        return 0;
    }
    const size_t length = 2U + (text[0] >= 0xE0) + (text[0] >= 0xF0);
    uint32_t code = text[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80) {
            return 0;
        }
        code = code << 6 | (text[i] & 0x3FU);
    }
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= least[length] && code <= 0x10FFFF && !surrogate ? length : 0;
}

static void print_string(const char *text) {
    putchar('"');
    for (const unsigned char *next = (const unsigned char *)text; *next != '\0';) {
        const size_t length = character_length(next);
        if (length == 0) {
            fputs("\\ufffd", stdout);
        } else if (*next == '"' || *next == '\\') {
            printf("\\%c", *next);
        } else if (*next < ' ') {
            printf("\\u%04x", *next);
        } else {
            fwrite(next, 1, length, stdout);
        }
        next += length > 0 ? length : 1;
    }
    putchar('"');
}

static void print_value(const pentacl_property *property) {
    switch (property->kind) {
    case PENTACL_PROPERTY_NUMBER:
        printf("%" PRIu64, property->number);
        break;
    case PENTACL_PROPERTY_BOOLEAN:
        fputs(property->number ? "true" : "false", stdout);
        break;
    case PENTACL_PROPERTY_ERROR:
        fputs("{\"error\": ", stdout);
        print_string(property->value);
        putchar('}');
        break;
    default:
        print_string(property->value);
    }
}

static void print_object(const cli_survey *survey, const cli_view *view, int32_t platform,
                         int32_t device, int indent) {
    const char *separator = "";
    putchar('{');
    const cli_property *item = NULL;
    while ((item = cli_survey_next(survey, platform, device, item)) != NULL) {
        if (cli_view_includes(view, &item->property)) {
            printf("%s\n%*s", separator, indent + 2, "");
            print_string(item->property.name);
            fputs(": ", stdout);
            print_value(&item->property);
            separator = ",";
        }
    }
    printf("\n%*s}", indent, "");
}

static void print_platform(const cli_survey *survey, const cli_view *view, int32_t platform) {
    print_object(survey, view, platform, CLI_NO_INDEX, 4);
}

static void print_devices(const cli_survey *survey, const cli_view *view, int32_t platform) {
    const char *separator = "";
    fputs("{\"online\": [", stdout);
    for (int32_t device = 0; device < cli_survey_devices_of(survey, platform); device++) {
        if (cli_survey_shows(survey, platform, device)) {
            printf("%s\n      ", separator);
            print_object(survey, view, platform, device, 6);
            separator = ",";
        }
    }
    fputs("\n    ]}", stdout);
}

static void print_array(const cli_survey *survey, const cli_view *view, const char *name,
                        void (*print_entry)(const cli_survey *, const cli_view *, int32_t)) {
    const char *separator = "";
    printf("  \"%s\": [", name);
    for (int32_t platform = 0; platform < survey->platform_count; platform++) {
        if (cli_survey_shows(survey, platform, CLI_NO_INDEX)) {
            printf("%s\n    ", separator);
            print_entry(survey, view, platform);
            separator = ",";
        }
    }
    puts("\n  ],");
}

void cli_survey_print_json(const cli_survey *survey, const cli_view *view) {
    puts("{");
    print_array(survey, view, "platforms", print_platform);
    print_array(survey, view, "devices", print_devices);
    fputs("  \"icd_loader\": ", stdout);
    print_object(survey, view, CLI_NO_INDEX, CLI_NO_INDEX, 2);
    puts("\n}");
}
