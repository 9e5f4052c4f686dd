#include "platform/process.h"

#include "platform/clock.h"
#include "platform/environment.h"
#include "platform/files.h"

#include <io.h>
#include <stdlib.h>
#include <windows.h>

enum {
    LONGEST_NAME = 64
};

uint32_t clp_process_id(void) {
    return GetCurrentProcessId();
}

static HANDLE handle_of(FILE *file) {
    return (HANDLE)_get_osfhandle(_fileno(file));
}

bool clp_is_terminal(FILE *file) {
    DWORD mode;
    return GetConsoleMode(handle_of(file), &mode);
}

static UINT former_code_page;

static void restore_code_page(void) {
    SetConsoleOutputCP(former_code_page);
}

void clp_prepare_console(void) {
    DWORD mode;
    if (GetConsoleMode(handle_of(stderr), &mode))
        SetConsoleMode(handle_of(stderr), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    if ((former_code_page = GetConsoleOutputCP()) && SetConsoleOutputCP(CP_UTF8))
        atexit(restore_code_page);
}

void clp_describe_system(char *text, size_t size) {
    char build[32] = "";
    RegGetValueA(HKEY_LOCAL_MACHINE, "SOFTWARE\\Microsoft\\Windows NT\\CurrentVersion",
                 "CurrentBuildNumber", RRF_RT_REG_SZ, NULL, build, &(DWORD){sizeof build});
    const char *processor = clp_environment("PROCESSOR_ARCHITECTURE");
    snprintf(text, size, "Windows build %s %s", build, processor ? processor : "");
}

/* Not getenv(), whose copy is in the local code page and misses what another C runtime sets. */
const char *clp_environment(const char *name) {
    static _Thread_local char value[CLP_PATH_SIZE + 1];
    wchar_t wide_name[LONGEST_NAME], wide[CLP_PATH_SIZE];
    MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, LONGEST_NAME);
    DWORD length = GetEnvironmentVariableW(wide_name, wide, CLP_PATH_SIZE);
    if (length == 0)
        return NULL;
    if (length >= CLP_PATH_SIZE ||
        !WideCharToMultiByte(CP_UTF8, 0, wide, -1, value, sizeof value, NULL, NULL))
        memset(value, '?', CLP_PATH_SIZE); /* which every caller finds too long */
    return value;
}

double clp_now_ms(void) {
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return (double)ticks.QuadPart * 1e3 / (double)per_second.QuadPart;
}
