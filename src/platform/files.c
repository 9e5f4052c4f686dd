/* What all systems do alike with files. */
#include "platform/environment.h"
#include "platform/system.h"

#include <errno.h>

int clp_user_path(clp_user_folder folder, const char *name, char *path, size_t size) {
    clp_location at = {folder == CLP_USER_CACHE ? "XDG_CACHE_HOME" : "XDG_CONFIG_HOME", ""};
    if (!clp_environment(at.variable))
        at = clp_usual_location(folder);
    const char *base = clp_environment(at.variable);
    if (!base)
        return ENOENT;
    if ((size_t)snprintf(path, size, "%s%s/%s", base, at.below, name) >= size)
        return ENAMETOOLONG;
    for (char *slash = path; (slash = strchr(slash, '/')); slash++)
        *slash = CLP_SEPARATORS[0];
    return 0;
}

void clp_make_parent_folders(const char *path) {
    char parent[CLP_PATH_SIZE];
    for (const char *end = path; (end = strpbrk(end, CLP_SEPARATORS)); end++) {
        snprintf(parent, sizeof parent, "%.*s", (int)(end - path), path);
        clp_make_one_folder(parent);
    }
}

void clp_make_folder(const char *path) {
    clp_make_parent_folders(path);
    clp_make_one_folder(path);
}

int clp_close_draft(FILE *file, bool durable) {
    bool written = fflush(file) == 0 && !ferror(file) && (!durable || clp_sync_file(file));
    int error = written ? 0 : errno ? errno : EIO;
    return fclose(file) == 0 || error ? error : errno;
}

int clp_replace_file(const clp_folder *folder, const char *name, const char *draft,
                     clp_file_writer *write, void *context) {
    FILE *file;
    int error = clp_create_draft(folder, name, draft, &file);
    if (error)
        return error;
    write(file, context);
    if ((error = clp_close_draft(file, !folder)) || (error = clp_rename_file(folder, draft, name)))
        clp_remove_file(folder, draft);
    return error;
}
