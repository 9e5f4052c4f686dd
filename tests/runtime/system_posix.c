#include "system.h"

#include <check.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

driver_function *find_in_driver(const char *name) {
    return __extension__(driver_function *) dlsym(RTLD_NEXT, name);
}

void set_variable(const char *name, const char *value) {
    ck_assert_int_eq(setenv(name, value, true), 0);
}

void make_temporary_folder(const char *stem, char *folder, size_t size) {
    snprintf(folder, size, "/tmp/%s-XXXXXX", stem);
    ck_assert_ptr_nonnull(mkdtemp(folder));
}

void obey_permissions(bool obey) {
    struct __user_cap_header_struct thread = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    ck_assert_int_eq(syscall(SYS_capget, &thread, sets), 0);
    sets[0].effective = sets[0].permitted & ~(obey ? CAP_TO_MASK(CAP_DAC_OVERRIDE) : 0u);
    ck_assert_int_eq(syscall(SYS_capset, &thread, sets), 0);
}

pid_t start_pool_once(const char *const *settings, const char *log) {
    const char *arguments[8] = {"env"};
    int count = 1;
    while (*settings)
        arguments[count++] = *settings++;
    arguments[count] = POOL_ONCE;

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    pid_t process;
    int error = posix_spawnp(&process, "env", &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    ck_assert_int_eq(error, 0);
    return process;
}

int exit_status(pid_t process) {
    int status;
    ck_assert_int_eq(waitpid(process, &status, 0), process);
    ck_assert_msg(WIFEXITED(status), "killed by signal %d", WTERMSIG(status));
    return WEXITSTATUS(status);
}
