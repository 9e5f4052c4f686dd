/* The cache command. */
#include "command.h"

#include <inttypes.h>
#include <stdio.h>

static bool run(const arguments *args) {
    static const char *const actions[] = {"show", "clear", NULL};
    int action = args->operand_count ? find_choice(args->operands[0], actions) : 0;
    if (action < 0)
        return FAIL_USAGE("the action is '%s', but must be show or clear", args->operands[0]);
    bool clear = action == 1;
    clpool_cache_usage usage = {0};
    if (!succeeded(clpool_cache_info(NULL, &usage)) ||
        (clear && !succeeded(clpool_cache_clear(NULL))))
        return false;
    printf("%s: %s%" PRId64 " program%s, %.1f MiB\n", usage.dir, clear ? "removed " : "",
           usage.entries, usage.entries == 1 ? "" : "s", (double)usage.bytes / (1 << 20));
    return true;
}

const command cache_command = {
    .name = "cache",
    .summary = "Show or clear the cache of compiled programs",
    .usage = "[show|clear]",
    .details = "The cache is in $CLPOOL_CACHE_DIR, else $XDG_CACHE_HOME/clpool, else\n"
               "~/.cache/clpool. Clearing it loses nothing but the time to compile again.\n",
    .examples = "  clpool cache\n"
                "  clpool cache clear\n",
    .optional_operands = 1,
    .run = run,
};
