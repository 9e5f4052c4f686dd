/* Files and folders. A function that returns an int gives 0 or one of errno's codes. On Windows,
 * paths are in UTF-8. */
#ifndef CLP_PLATFORM_FILES_H
#define CLP_PLATFORM_FILES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum {
    CLP_PATH_SIZE = 4096
};

void clp_describe_system_error(int error, char *text, size_t size);

typedef enum clp_user_folder {
    CLP_USER_CACHE,
    CLP_USER_CONFIG
} clp_user_folder;

/* The environment variables that lead to them, for messages. */
#ifdef _WIN32
#define CLP_USER_CACHE_VARIABLES "XDG_CACHE_HOME and LOCALAPPDATA"
#define CLP_USER_CONFIG_VARIABLES "XDG_CONFIG_HOME and APPDATA"
#define CLP_SEPARATORS "\\/" /* the usual one first */
#else
#define CLP_USER_CACHE_VARIABLES "XDG_CACHE_HOME and HOME"
#define CLP_USER_CONFIG_VARIABLES "XDG_CONFIG_HOME and HOME"
#define CLP_SEPARATORS "/"
#endif

/* The path of `name` in that folder. ENOENT if the user has none, or ENAMETOOLONG. */
int clp_user_path(clp_user_folder folder, const char *name, char *path, size_t size);

/* Gives the absolute path that it leads to. */
int clp_follow_links(const char *path, char target[CLP_PATH_SIZE]);

/* Compares as the system's usual file system does: on Windows and macOS, in any case. */
bool clp_is_same_path(const char *one, const char *other);

/* Whether it exists and is no regular file: a folder, a pipe or a device. */
bool clp_is_special_file(const char *path);

/* Each makes what is missing, closed to others, as far as it can; the second, `path` itself too. */
void clp_make_parent_folders(const char *path);
void clp_make_folder(const char *path);

/* A folder that only this user can change. Names in it are never followed as links. Where a
 * function takes NULL instead, its names are ordinary paths. */
typedef struct clp_folder {
#ifdef _WIN32
    const char *path; /* the opener's, which must outlast the folder */
#else
    int descriptor;
#endif
} clp_folder;

/* EPERM if it is another user's, or open to others. Windows' access lists are not examined. */
int clp_open_private_folder(const char *path, clp_folder *folder);
void clp_close_folder(const clp_folder *folder);

typedef struct clp_file_facts {
    int64_t bytes;
    struct timespec modified;
} clp_file_facts;

/* Visits each regular file, until a visit fails. */
typedef int clp_file_visitor(const char *name, clp_file_facts facts, void *context);
int clp_list_files(const clp_folder *folder, clp_file_visitor *visit, void *context);

/* The caller frees `bytes`, which is NULL after a failure. EFBIG unless it is a regular file of at
 * most `limit` bytes. It never waits on a pipe. */
int clp_read_file(const clp_folder *folder, const char *name, int64_t limit, char **bytes,
                  size_t *size);

/* Writes a new file called `draft`, and renames it, so that readers see all of it or none. Without
 * a folder it is the user's own work: it keeps its permissions, is refused if they forbid writing,
 * and reaches the disk before it is renamed. */
typedef void clp_file_writer(FILE *file, void *context);
int clp_replace_file(const clp_folder *folder, const char *name, const char *draft,
                     clp_file_writer *write, void *context);

/* Its steps, for replacing several files together. EEXIST if there is such a draft already. */
int clp_create_draft(const clp_folder *folder, const char *name, const char *draft, FILE **file);
int clp_close_draft(FILE *file, bool durable);
int clp_rename_file(const clp_folder *folder, const char *from, const char *to);

/* Sets its time of modification to now. */
void clp_touch_file(const clp_folder *folder, const char *name);

/* It is no failure if the file has gone already. */
int clp_remove_file(const clp_folder *folder, const char *name);

/* Excludes other threads and processes, and ends with the process. */
typedef struct clp_file_lock {
    intptr_t handle;
} clp_file_lock;

/* Creates the file if need be, and waits for its lock. */
int clp_lock_file(const char *path, clp_file_lock *lock);
void clp_unlock_file(const clp_file_lock *lock);

#endif
