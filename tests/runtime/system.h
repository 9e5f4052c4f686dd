/* What the tests do differently on Linux and on Windows. */
#ifndef TESTS_RUNTIME_SYSTEM_H
#define TESTS_RUNTIME_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#ifdef _WIN32
#define SEPARATOR "\\"
#define CACHE_VARIABLE "LOCALAPPDATA"
#define BELOW_CACHE_VARIABLE ""
#else
#define SEPARATOR "/"
#define CACHE_VARIABLE "HOME"
#define BELOW_CACHE_VARIABLE "/.cache"

/* Has files' permissions bind this thread even if it is root's, or frees it again. */
void obey_permissions(bool obey);
#endif

/* The OpenCL loader's own function, which the spy hides. */
typedef void driver_function(void);
driver_function *find_in_driver(const char *name);

void set_variable(const char *name, const char *value);
void make_temporary_folder(const char *stem, char *folder, size_t size);

/* Starts pool_once with NAME=VALUE settings, ended by NULL, and its stderr going to `log`. */
pid_t start_pool_once(const char *const *settings, const char *log);
int exit_status(pid_t process);

#endif
