#include "runtime/tuning/format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/driver.h"

#define MAGIC "clpool-tuning"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    MAJOR_VERSION = 1,
    MINOR_VERSION = 0,
    MAX_DIGITS = 18,
};

clp_slice clp_slice_of(const char *text) {
    return (clp_slice){text, strlen(text)};
}

bool clp_slices_match(clp_slice one, clp_slice other) {
    return one.length == other.length && memcmp(one.start, other.start, one.length) == 0;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static clp_slice trim(clp_slice text) {
    for (; text.length && is_blank(*text.start); text.length--)
        text.start++;
    while (text.length && is_blank(text.start[text.length - 1]))
        text.length--;
    return text;
}

/* Takes from `rest` what precedes the first `separator`, or all of it. */
static clp_slice take(clp_slice *rest, char separator) {
    const char *start = rest->start, *found = memchr(start, separator, rest->length);
    size_t length = found ? (size_t)(found - start) : rest->length, taken = length + !!found;
    *rest = (clp_slice){start + taken, rest->length - taken};
    return trim((clp_slice){start, length});
}

/* A line may end as on any system. */
static clp_slice take_line(clp_slice *rest) {
    size_t end = 0;
    while (end < rest->length && rest->start[end] != '\r' && rest->start[end] != '\n')
        end++;
    bool lone_return = end < rest->length && rest->start[end] == '\r' &&
                       (end + 1 == rest->length || rest->start[end + 1] != '\n');
    return take(rest, lone_return ? '\r' : '\n');
}

static bool take_prefix(clp_slice *rest, const char *prefix) {
    size_t length = strlen(prefix);
    if (rest->length < length || memcmp(rest->start, prefix, length) != 0)
        return false;
    *rest = (clp_slice){rest->start + length, rest->length - length};
    return true;
}

/* 0 unless the text is all digits. */
static int64_t number_in(clp_slice text) {
    char digits[MAX_DIGITS + 1] = "";
    if (text.length <= MAX_DIGITS)
        memcpy(digits, text.start, text.length);
    return strspn(digits, "0123456789") == text.length ? strtoll(digits, NULL, 10) : 0;
}

static clpool_status check_header(clp_slice line) {
    int64_t major = take_prefix(&line, MAGIC) ? number_in(take(&line, '.')) : 0;
    if (major == 0)
        return CLP_FAIL(CLPOOL_IO_ERROR,
                        "it does not start with \"" MAGIC
                        "\" and a version, in ASCII or UTF-8, so it is no tuning file");
    if (major > MAJOR_VERSION)
        return CLP_FAIL(CLPOOL_UNSUPPORTED,
                        "it has format version %" PRId64 ", and this clpool reads only version %d; "
                        "upgrade clpool, or name another file",
                        major, MAJOR_VERSION);
    return CLPOOL_OK;
}

static bool parse_entry(clp_slice line, clp_entry *entry) {
    entry->device = take(&line, '|');
    entry->problem = take(&line, '|');
    clp_slice batch = take(&line, '|'), setting = take(&line, '|');
    entry->batch = take_prefix(&batch, "N=") ? number_in(batch) : 0;
    entry->setting = clp_read_setting(setting.start, setting.length);
    return entry->device.length && entry->problem.length && entry->batch && setting.length;
}

static clpool_status add_entry(clp_parsed_tuning *parsed, size_t *capacity, clp_entry entry) {
    if (parsed->count == *capacity) {
        *capacity = 2 * *capacity + 64;
        clp_entry *entries = realloc(parsed->entries, *capacity * sizeof *entries);
        if (!entries)
            return CLP_OUT_OF_HOST_MEMORY();
        parsed->entries = entries;
    }
    parsed->entries[parsed->count++] = entry;
    return CLPOOL_OK;
}

clpool_status clp_parse_tuning(const char *bytes, size_t size, clp_parsed_tuning *parsed) {
    *parsed = (clp_parsed_tuning){0};
    size_t capacity = 0;
    clp_slice rest = {bytes, size};
    take_prefix(&rest, BYTE_ORDER_MARK);
    while (rest.length) {
        const char *start = rest.start;
        clp_slice line = take_line(&rest);
        clp_entry entry = {.line = {start, (size_t)(rest.start - start)}};
        if (!line.length || *line.start == '#')
            continue;
        if (!parsed->has_header)
            CLP_TRY(check_header(line));
        else if (parse_entry(line, &entry))
            CLP_TRY(add_entry(parsed, &capacity, entry));
        else
            parsed->unreadable_lines++;
        parsed->has_header = true;
    }
    return CLPOOL_OK;
}

clp_device_key clp_key_of_device(const clpool_device *device) {
    clp_device_key key;
    const char *name = trim(clp_slice_of(device->name)).start;
    snprintf(key.text, sizeof key.text, "%s; %s; driver %s; %d units", name, device->platform,
             device->driver_version, device->compute_units);
    for (char *c = key.text; *c; c++)
        if (*c < ' ' || *c > '~' || *c == '|' || *c == '#')
            *c = '?';
    return key;
}

void clp_write_tuning_header(FILE *file, const char *newline) {
    fprintf(file, MAGIC " %d.%d%s# device | call | batch size | choice | remark%s", MAJOR_VERSION,
            MINOR_VERSION, newline, newline);
}

void clp_write_entry(FILE *file, const clp_entry *entry, const char *remark, const char *newline) {
    fprintf(file, "%.*s | %.*s | N=%" PRId64 " | %s | %s%s", (int)entry->device.length,
            entry->device.start, (int)entry->problem.length, entry->problem.start, entry->batch,
            clp_write_setting(&entry->setting).text, remark, newline);
}
