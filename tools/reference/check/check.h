/* Runs one variant of an operator on a selection of cases. */
#ifndef REF_CHECK_CHECK_H
#define REF_CHECK_CHECK_H

#include "reference/check/cases.h"

typedef struct ref_tally {
    int64_t passed; /* cases with a non-empty output; the empty ones reach no variant */
    int64_t failed;
    int64_t declined;
    double worst_error;                  /* as a share of the bound */
    char last_decline[REF_MESSAGE_SIZE]; /* the library's reason */
} ref_tally;

/* Whether the reason is a lack in the device or the build. Such a one is kept over later ones. */
bool ref_tally_blames_device(const ref_tally *tally);

typedef struct ref_check_options {
    ref_selection selection;
    const char *variant; /* NULL: whatever the library chooses for each case */
    int64_t only_case;   /* 0: all */
    int64_t max_cases;   /* stop after this many have run; 0: never */
    /* Take only one of this many shares, each with programs of its own. 0: all. */
    int share_count;
    int share;
    /* Each may be NULL. `description` is one line; `planned` is the variant with its parameters. */
    void (*on_start)(void *user, const char *description);
    void (*on_failure)(void *user, const char *description, const char *planned, const char *why);
    void *user;
} ref_check_options;

/* Returns PENTACL_OK if the cases could be tried, whatever their outcome. Only a named variant
 * other than "general" may decline a case that fits the device's memory. */
pentacl_status ref_check(pentacl_runtime *runtime, pentacl_queue *queue,
                         const ref_check_options *options, ref_tally *tally);

#endif
