#include "system.h"

#include <check.h>
#include <direct.h>
#include <fcntl.h>
#include <io.h>
#include <process.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <windows.h>

driver_function *find_in_driver(const char *name) {
    return (driver_function *)GetProcAddress(GetModuleHandleA("OpenCL.dll"), name);
}

void set_variable(const char *name, const char *value) {
    ck_assert(SetEnvironmentVariableA(name, value));
}

void make_temporary_folder(const char *stem, char *folder, size_t size) {
    char parent[MAX_PATH];
    ck_assert(GetTempPathA(sizeof parent, parent));
    ck_assert((size_t)snprintf(folder, size, "%s%s-%lu-%llu", parent, stem, GetCurrentProcessId(),
                               GetTickCount64()) < size);
    ck_assert_int_eq(_mkdir(folder), 0);
}

/* The child inherits the variables, so they are changed here until it has started. */
pid_t start_pool_once(const char *const *settings, const char *log) {
    if (*settings) {
        char name[64], before[1024] = "";
        size_t length = strcspn(*settings, "=");
        snprintf(name, sizeof name, "%.*s", (int)length, *settings);
        GetEnvironmentVariableA(name, before, sizeof before);
        set_variable(name, *settings + length + 1);
        pid_t process = start_pool_once(settings + 1, log);
        set_variable(name, before);
        return process;
    }
    int file = _open(log, _O_WRONLY | _O_CREAT | _O_TRUNC, _S_IREAD | _S_IWRITE);
    ck_assert(file >= 0);
    STARTUPINFOA startup = {.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdError = (HANDLE)_get_osfhandle(file)};
    PROCESS_INFORMATION started;
    bool runs =
        CreateProcessA(POOL_ONCE, NULL, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &started);
    _close(file);
    ck_assert(runs && CloseHandle(started.hThread));
    return (pid_t)started.hProcess;
}

int exit_status(pid_t process) {
    int status;
    ck_assert(_cwait(&status, process, 0) != -1);
    return status;
}
