/* One variant of one operation, run on a case of the self-test. */
#ifndef COMMAND_TRIAL_H
#define COMMAND_TRIAL_H

#include "known_answers.h"

typedef enum verdict {
    RIGHT,
    WRONG,    /* or the call failed; failure_text() says which */
    UNSUITED, /* the variant does not take this case; failure_text() says why */
} verdict;

/* The case's arrays must be on the device. */
verdict run_trial(clpool_runtime *runtime, const known_case *test, const char *operation,
                  const char *variant);

/* The same for a family that has cases of its own. It names the one that it ran, with static text.
 */
typedef verdict family_trial(clpool_runtime *runtime, const char *operation, const char *variant,
                             const char **case_name);

family_trial run_split_trial;
family_trial run_conv_trial;

#endif
