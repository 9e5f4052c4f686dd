#include "platform/system.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <windows.h>

#define TICKS_PER_SECOND 10000000
#define SECONDS_FROM_1601_TO_1970 11644473600
#define LONG_PREFIX L"\\\\?\\"
#define LONG_NETWORK_PREFIX L"\\\\?\\UNC"

enum {
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
    PREFIX_ROOM = 8,
    LONGEST_SHORT_PATH = MAX_PATH - 13, /* a folder must leave room for a name */
    LONGEST_PAUSE_MS = 512,
};

static int last_error(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
        return EACCES;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
        return ENOMEM;
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER:
        return ENAMETOOLONG;
    case ERROR_NO_UNICODE_TRANSLATION:
        return EILSEQ;
    case ERROR_INVALID_NAME:
        return EINVAL;
    default:
        return EIO;
    }
}

static int error_unless(bool succeeded) {
    return succeeded ? 0 : last_error();
}

static int close_with(int error, HANDLE file) {
    CloseHandle(file);
    return error;
}

void clp_describe_system_error(int error, char *text, size_t size) {
    strerror_s(text, size, error);
}

typedef struct wide_path {
    wchar_t *text; /* within `room` */
    wchar_t room[PREFIX_ROOM + CLP_PATH_SIZE];
} wide_path;

/* Makes it absolute, and gives a long one the prefix that lifts the limit of MAX_PATH. */
static int widen(const clp_folder *folder, const char *name, wide_path *wide) {
    char joined[CLP_PATH_SIZE];
    wchar_t given[CLP_PATH_SIZE], *full = wide->text = wide->room + PREFIX_ROOM;
    if (snprintf(joined, sizeof joined, "%s%s%s", folder ? folder->path : "", folder ? "\\" : "",
                 name) >= CLP_PATH_SIZE)
        return ENAMETOOLONG;
    if (!*joined)
        return ENOENT;
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, joined, -1, given, CLP_PATH_SIZE))
        return last_error();
    DWORD length = GetFullPathNameW(given, CLP_PATH_SIZE, full, NULL);
    if (length == 0 || length >= CLP_PATH_SIZE)
        return length ? ENAMETOOLONG : last_error();
    if (length > LONGEST_SHORT_PATH && wcsncmp(full, LONG_PREFIX, wcslen(LONG_PREFIX)) != 0) {
        bool on_network = full[0] == L'\\';
        const wchar_t *prefix = on_network ? LONG_NETWORK_PREFIX : LONG_PREFIX;
        wide->text = wmemcpy(full + on_network - wcslen(prefix), prefix, wcslen(prefix));
    }
    return 0;
}

static int narrow(const wchar_t *wide, char text[CLP_PATH_SIZE]) {
    return error_unless(WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, CLP_PATH_SIZE, NULL, NULL));
}

/* Windows denies access to a file that is being replaced, and the replacing of one that a reader or
 * a virus scanner has open. Both soon pass, so this waits, for a second in all. */
static bool is_worth_retrying(int error, DWORD *pause_ms) {
    if (error != EACCES || *pause_ms > LONGEST_PAUSE_MS)
        return false;
    Sleep(*pause_ms);
    *pause_ms *= 2;
    return true;
}

static int open_file(const clp_folder *folder, const char *name, DWORD access, DWORD disposition,
                     HANDLE *file) {
    wide_path wide;
    int error = widen(folder, name, &wide);
    if (error)
        return error;
    /* The first flag lets a folder be opened. */
    DWORD flags = FILE_FLAG_BACKUP_SEMANTICS | (folder ? FILE_FLAG_OPEN_REPARSE_POINT : 0);
    *file = CreateFileW(wide.text, access, SHARE_ALL, NULL, disposition, flags, NULL);
    return error_unless(*file != INVALID_HANDLE_VALUE);
}

static bool is_regular(DWORD attributes) {
    return !(attributes & FILE_ATTRIBUTE_DIRECTORY);
}

static int read_attributes(const char *path, DWORD *attributes) {
    wide_path wide;
    int error = widen(NULL, path, &wide);
    if (error)
        return error;
    *attributes = GetFileAttributesW(wide.text);
    return error_unless(*attributes != INVALID_FILE_ATTRIBUTES);
}

clp_location clp_usual_location(clp_user_folder folder) {
    return (clp_location){folder == CLP_USER_CACHE ? "LOCALAPPDATA" : "APPDATA", ""};
}

int clp_follow_links(const char *path, char target[CLP_PATH_SIZE]) {
    HANDLE file;
    int error = open_file(NULL, path, 0, OPEN_EXISTING, &file);
    if (error)
        return error;
    wide_path wide;
    DWORD length = GetFinalPathNameByHandleW(file, wide.room, CLP_PATH_SIZE, 0);
    CloseHandle(file);
    if (length > 0 && length < CLP_PATH_SIZE)
        return narrow(wide.room, target);
    /* Some RAM disks and cloud drives cannot tell. */
    return (error = widen(NULL, path, &wide)) ? error : narrow(wide.text, target);
}

bool clp_is_same_path(const char *one, const char *other) {
    wide_path first, second;
    return widen(NULL, one, &first) == 0 && widen(NULL, other, &second) == 0 &&
           CompareStringOrdinal(first.text, -1, second.text, -1, TRUE) == CSTR_EQUAL;
}

bool clp_is_special_file(const char *path) {
    wide_path wide;
    DWORD attributes;
    /* Names such as NUL, and pipes, widen to this. Opening a pipe would connect to it. */
    if (widen(NULL, path, &wide) == 0 && wcsncmp(wide.text, L"\\\\.\\", 4) == 0)
        return true;
    return read_attributes(path, &attributes) == 0 && !is_regular(attributes);
}

/* It inherits its parent's permissions, which under LOCALAPPDATA are the user's alone. */
void clp_make_one_folder(const char *path) {
    wide_path wide;
    if (widen(NULL, path, &wide) == 0)
        CreateDirectoryW(wide.text, NULL);
}

int clp_open_private_folder(const char *path, clp_folder *folder) {
    DWORD attributes;
    int error = read_attributes(path, &attributes);
    folder->path = path;
    return error ? error : is_regular(attributes) ? ENOTDIR : 0;
}

void clp_close_folder(const clp_folder *folder) {
    (void)folder;
}

static int64_t join_halves(DWORD high, DWORD low) {
    return (int64_t)((uint64_t)high << 32 | low);
}

static clp_file_facts facts_of(const WIN32_FIND_DATAW *entry) {
    int64_t ticks =
        join_halves(entry->ftLastWriteTime.dwHighDateTime, entry->ftLastWriteTime.dwLowDateTime);
    return (clp_file_facts){join_halves(entry->nFileSizeHigh, entry->nFileSizeLow),
                            {ticks / TICKS_PER_SECOND - SECONDS_FROM_1601_TO_1970,
                             (long)(ticks % TICKS_PER_SECOND * 100)}};
}

int clp_list_files(const clp_folder *folder, clp_file_visitor *visit, void *context) {
    wide_path pattern;
    WIN32_FIND_DATAW entry;
    char name[CLP_PATH_SIZE];
    int error = widen(folder, "*", &pattern);
    if (error)
        return error;
    HANDLE listing = FindFirstFileW(pattern.text, &entry);
    if (listing == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_FILE_NOT_FOUND ? 0 : last_error();
    do {
        if (is_regular(entry.dwFileAttributes) && narrow(entry.cFileName, name) == 0)
            error = visit(name, facts_of(&entry), context);
    } while (!error && FindNextFileW(listing, &entry));
    FindClose(listing);
    return error;
}

static int read_open(HANDLE file, int64_t limit, char **bytes, size_t *size) {
    BY_HANDLE_FILE_INFORMATION info;
    if (GetFileType(file) != FILE_TYPE_DISK)
        return EFBIG;
    if (!GetFileInformationByHandle(file, &info))
        return last_error();
    if (!is_regular(info.dwFileAttributes) || info.nFileSizeHigh || info.nFileSizeLow > limit)
        return EFBIG;
    if (!(*bytes = malloc((size_t)info.nFileSizeLow + 1)))
        return ENOMEM;
    DWORD got = 0;
    int error = error_unless(ReadFile(file, *bytes, info.nFileSizeLow, &got, NULL));
    *size = got;
    return error;
}

int clp_read_file(const clp_folder *folder, const char *name, int64_t limit, char **bytes,
                  size_t *size) {
    *bytes = NULL;
    *size = 0;
    HANDLE file;
    int error;
    DWORD pause_ms = 1;
    do
        error = open_file(folder, name, GENERIC_READ, OPEN_EXISTING, &file);
    while (!folder && is_worth_retrying(error, &pause_ms));
    if (!error && (error = close_with(read_open(file, limit, bytes, size), file))) {
        free(*bytes);
        *bytes = NULL;
        *size = 0;
    }
    return error;
}

int clp_create_draft(const clp_folder *folder, const char *name, const char *draft, FILE **file) {
    DWORD attributes;
    if (!folder && read_attributes(name, &attributes) == 0 && attributes & FILE_ATTRIBUTE_READONLY)
        return EACCES;
    HANDLE handle;
    int error = open_file(folder, draft, GENERIC_WRITE, CREATE_NEW, &handle);
    if (error)
        return error;
    int descriptor = _open_osfhandle((intptr_t)handle, _O_WRONLY | _O_BINARY);
    if (descriptor >= 0 && (*file = _fdopen(descriptor, "wb")))
        return 0;
    if (descriptor >= 0)
        _close(descriptor);
    else
        CloseHandle(handle);
    clp_remove_file(folder, draft);
    return EMFILE;
}

bool clp_sync_file(FILE *file) {
    return _commit(_fileno(file)) == 0;
}

int clp_rename_file(const clp_folder *folder, const char *from, const char *to) {
    wide_path source, target;
    int error;
    if ((error = widen(folder, from, &source)) || (error = widen(folder, to, &target)))
        return error;
    DWORD pause_ms = 1;
    do
        error = error_unless(MoveFileExW(source.text, target.text, MOVEFILE_REPLACE_EXISTING));
    while (!folder && is_worth_retrying(error, &pause_ms));
    return error;
}

void clp_touch_file(const clp_folder *folder, const char *name) {
    HANDLE file;
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    if (open_file(folder, name, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING, &file) == 0)
        close_with(SetFileTime(file, NULL, NULL, &now), file);
}

int clp_remove_file(const clp_folder *folder, const char *name) {
    wide_path wide;
    int error = widen(folder, name, &wide);
    if (!error)
        error = error_unless(DeleteFileW(wide.text));
    return error == ENOENT ? 0 : error;
}

int clp_lock_file(const char *path, clp_file_lock *lock) {
    HANDLE file;
    int error = open_file(NULL, path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS, &file);
    if (error)
        return error;
    if (!LockFileEx(file, LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &(OVERLAPPED){0}))
        return close_with(last_error(), file);
    lock->handle = (intptr_t)file;
    return 0;
}

void clp_unlock_file(const clp_file_lock *lock) {
    UnlockFileEx((HANDLE)lock->handle, 0, 1, 0, &(OVERLAPPED){0});
    CloseHandle((HANDLE)lock->handle);
}
