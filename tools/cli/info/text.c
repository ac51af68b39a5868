/* The survey in clinfo's three text forms: labelled, raw and a list. */
#include "cli/info/survey.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum { NAME_WIDTH = 46, TAG_WIDTH = 10, TAG_SIZE = 64 };

/* A driver's text must not break the line or steer the terminal. */
static void print_visible(const char *text) {
    for (; *text != '\0'; text++) {
        putchar(iscntrl((unsigned char)*text) ? ' ' : *text);
    }
}

static const char *text_of(const cli_survey *survey, int32_t platform, int32_t device,
                           const char *name) {
    const pentacl_property *property = cli_survey_find(survey, platform, device, name);
    return property != NULL ? property->value : "?";
}

static void print_tag(const cli_survey *survey, const pentacl_property *property) {
    const char *suffix =
        property->platform_index == CLI_NO_INDEX
            ? "OCLICD"
            : text_of(survey, property->platform_index, CLI_NO_INDEX, "CL_PLATFORM_ICD_SUFFIX_KHR");
    char tag[TAG_SIZE];
    const int length =
        property->device_index == CLI_NO_INDEX
            ? snprintf(tag, sizeof tag, "[%.32s/*]", suffix)
            : snprintf(tag, sizeof tag, "[%.32s/%" PRId32 "]", suffix, property->device_index);
    print_visible(tag);
    printf("%*s", length < TAG_WIDTH ? TAG_WIDTH - length : 0, "");
}

static void print_property(const cli_survey *survey, const cli_view *view,
                           const pentacl_property *property) {
    if (view->raw) {
        print_tag(survey, property);
    }
    printf("  %-*s  ", NAME_WIDTH, view->raw ? property->name : property->label);
    const bool failed = property->kind == PENTACL_PROPERTY_ERROR;
    const char *display = property->display[0] != '\0' ? property->display : "(n/a)";
    fputs(failed ? "<error: " : "", stdout);
    print_visible(view->raw ? property->value : display);
    puts(failed ? ">" : "");
}

static void print_heading(int32_t platform, int32_t device, bool from_pentacl) {
    if (platform == CLI_NO_INDEX) {
        puts("\nICD loader properties");
    } else if (device == CLI_NO_INDEX) {
        printf("\nPlatform %" PRId32 "\n", platform);
    } else {
        printf("\n%s %" PRId32 ":%" PRId32 "\n", from_pentacl ? "pentacl on device" : "Device",
               platform, device);
    }
}

static void print_list_line(const cli_survey *survey, const cli_view *view, int32_t platform,
                            int32_t device) {
    if (device == CLI_NO_INDEX) {
        printf(view->raw ? "%" PRId32 ": " : "Platform #%" PRId32 ": ", platform);
    } else if (view->raw) {
        printf("%" PRId32 ".%" PRId32 ": ", platform, device);
    } else {
        const bool last =
            device + 1 == cli_survey_devices_of(survey, platform) || device == survey->only_device;
        printf(" %c-- Device #%" PRId32 ": ", last ? '`' : '+', device);
    }
    print_visible(text_of(survey, platform, device,
                          device == CLI_NO_INDEX ? "CL_PLATFORM_NAME" : "CL_DEVICE_NAME"));
    putchar('\n');
}

static void print_properties(const cli_survey *survey, const cli_view *view, int32_t platform,
                             int32_t device) {
    const cli_property *previous = NULL;
    for (const cli_property *item = NULL;
         (item = cli_survey_next(survey, platform, device, item)) != NULL; previous = item) {
        if (!view->raw && (previous == NULL || previous->from_pentacl != item->from_pentacl)) {
            print_heading(platform, device, item->from_pentacl);
        }
        if (cli_view_includes(view, &item->property)) {
            print_property(survey, view, &item->property);
        }
    }
}

void cli_survey_print_text(const cli_survey *survey, const cli_view *view) {
    if (!view->list && view->filter == NULL) {
        printf("%-*s%" PRId32 "\n", NAME_WIDTH + 4,
               view->raw ? "#PLATFORMS" : "Number of platforms", survey->platform_count);
    }
    for (int32_t platform = 0; platform < survey->platform_count; platform++) {
        const int32_t devices = cli_survey_devices_of(survey, platform);
        for (int32_t device = CLI_NO_INDEX; device < devices; device++) {
            if (cli_survey_shows(survey, platform, device)) {
                (view->list ? print_list_line : print_properties)(survey, view, platform, device);
            }
        }
    }
    if (!view->list) {
        print_properties(survey, view, CLI_NO_INDEX, CLI_NO_INDEX);
    }
}
