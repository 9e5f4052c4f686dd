#include "platform/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

enum {
    PRIVATE_MODE = 0600,
    SHARED_MODE = 0666,
    PERMISSIONS = 0777,
};

void clp_describe_system_error(int error, char *text, size_t size) {
    text[0] = '\0';
    strerror_r(error, text, size);
}

clp_location clp_usual_location(clp_user_folder folder) {
    bool cache = folder == CLP_USER_CACHE;
#ifdef __APPLE__
    return (clp_location){"HOME", cache ? "/Library/Caches" : "/Library/Application Support"};
#else
    return (clp_location){"HOME", cache ? "/.cache" : "/.config"};
#endif
}

int clp_follow_links(const char *path, char target[CLP_PATH_SIZE]) {
    _Static_assert(CLP_PATH_SIZE >= PATH_MAX, "realpath() may write more");
    return realpath(path, target) ? 0 : errno;
}

bool clp_is_same_path(const char *one, const char *other) {
#ifdef __APPLE__
    return strcasecmp(one, other) == 0;
#else
    return strcmp(one, other) == 0;
#endif
}

bool clp_is_special_file(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && !S_ISREG(info.st_mode);
}

void clp_make_one_folder(const char *path) {
    mkdir(path, S_IRWXU);
}

static int descriptor_of(const clp_folder *folder) {
    return folder ? folder->descriptor : AT_FDCWD;
}

static int close_with(int error, int descriptor) {
    close(descriptor);
    return error;
}

int clp_open_private_folder(const char *path, clp_folder *folder) {
    folder->descriptor = openat(AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->descriptor < 0)
        return errno;
    struct stat info;
    bool is_private = fstat(folder->descriptor, &info) == 0 && info.st_uid == geteuid() &&
                      !(info.st_mode & (S_IRWXG | S_IRWXO));
    return is_private ? 0 : close_with(EPERM, folder->descriptor);
}

void clp_close_folder(const clp_folder *folder) {
    close(folder->descriptor);
}

int clp_list_files(const clp_folder *folder, clp_file_visitor *visit, void *context) {
    int own = openat(folder->descriptor, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (own < 0)
        return errno;
    DIR *listing = fdopendir(own);
    if (!listing)
        return close_with(errno, own);
    int error = 0;
    struct stat info;
    for (const struct dirent *entry; !error && (entry = readdir(listing));)
        if (fstatat(own, entry->d_name, &info, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(info.st_mode))
            error = visit(entry->d_name, (clp_file_facts){info.st_size, info.st_mtim}, context);
    closedir(listing);
    return error;
}

static int read_open(int file, int64_t limit, char **bytes, size_t *size) {
    struct stat info;
    if (fstat(file, &info) != 0)
        return errno;
    if (!S_ISREG(info.st_mode) || info.st_size > limit)
        return EFBIG;
    size_t expected = (size_t)info.st_size;
    if (!(*bytes = malloc(expected + 1)))
        return ENOMEM;
    for (ssize_t got = 1; got > 0 && *size < expected; *size += (size_t)got)
        if ((got = read(file, *bytes + *size, expected - *size)) < 0)
            return errno;
    return 0;
}

int clp_read_file(const clp_folder *folder, const char *name, int64_t limit, char **bytes,
                  size_t *size) {
    *bytes = NULL;
    *size = 0;
    int file = openat(descriptor_of(folder), name,
                      O_RDONLY | O_NONBLOCK | O_CLOEXEC | (folder ? O_NOFOLLOW : 0));
    if (file < 0)
        return errno;
    int error = close_with(read_open(file, limit, bytes, size), file);
    if (error) {
        free(*bytes);
        *bytes = NULL;
        *size = 0;
    }
    return error;
}

int clp_create_draft(const clp_folder *folder, const char *name, const char *draft, FILE **file) {
    struct stat old;
    bool keeps_mode = !folder && stat(name, &old) == 0;
    if (keeps_mode && access(name, W_OK) != 0)
        return errno;
    int descriptor = openat(descriptor_of(folder), draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                            folder || keeps_mode ? PRIVATE_MODE : SHARED_MODE);
    if (descriptor < 0)
        return errno;
    if (keeps_mode)
        fchmod(descriptor, old.st_mode & PERMISSIONS); /* not every file system has modes */
    if ((*file = fdopen(descriptor, "w")))
        return 0;
    int error = close_with(errno, descriptor);
    clp_remove_file(folder, draft);
    return error;
}

bool clp_sync_file(FILE *file) {
    return fsync(fileno(file)) == 0;
}

int clp_rename_file(const clp_folder *folder, const char *from, const char *to) {
    return renameat(descriptor_of(folder), from, descriptor_of(folder), to) == 0 ? 0 : errno;
}

void clp_touch_file(const clp_folder *folder, const char *name) {
    utimensat(descriptor_of(folder), name, NULL, folder ? AT_SYMLINK_NOFOLLOW : 0);
}

int clp_remove_file(const clp_folder *folder, const char *name) {
    return unlinkat(descriptor_of(folder), name, 0) == 0 || errno == ENOENT ? 0 : errno;
}

int clp_lock_file(const char *path, clp_file_lock *lock) {
    int descriptor = openat(AT_FDCWD, path, O_RDWR | O_CREAT | O_CLOEXEC, SHARED_MODE);
    if (descriptor < 0)
        return errno;
    while (flock(descriptor, LOCK_EX) != 0)
        if (errno != EINTR)
            return close_with(errno, descriptor);
    lock->handle = descriptor;
    return 0;
}

void clp_unlock_file(const clp_file_lock *lock) {
    flock((int)lock->handle, LOCK_UN); /* a child forked meanwhile would keep it */
    close((int)lock->handle);
}
