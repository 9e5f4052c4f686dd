#include "platform/process.h"

#include "platform/clock.h"
#include "platform/environment.h"

#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

uint32_t clp_process_id(void) {
    return (uint32_t)getpid();
}

bool clp_is_terminal(FILE *file) {
    return isatty(fileno(file));
}

void clp_prepare_console(void) {
}

void clp_describe_system(char *text, size_t size) {
    struct utsname system = {.sysname = "unknown"};
    uname(&system);
    snprintf(text, size, "%s %s %s", system.sysname, system.release, system.machine);
}

const char *clp_environment(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

double clp_now_ms(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}
