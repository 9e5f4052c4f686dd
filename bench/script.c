#include "script.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum {
    LINE_SIZE = 1024
};

/* Runs the script with up to five arguments, which a NULL ends. */
static pid_t spawn(const char *python, const char *script, const char *const *arguments,
                   const posix_spawn_file_actions_t *actions) {
    char folder[PATH_MAX], path[PATH_MAX + 32];
    if (!realpath("/proc/self/exe", folder))
        die("cannot find this program's folder: %s", strerror(errno));
    *strrchr(folder, '/') = '\0';
    snprintf(path, sizeof path, "%s/bench/%s", folder, script);
    if (access(path, R_OK) != 0)
        die("cannot read %s: %s", path, strerror(errno));
    const char *command[8] = {python, path};
    for (size_t i = 0; arguments[i]; i++)
        command[2 + i] = arguments[i];
    pid_t process;
    int error = posix_spawnp(&process, python, actions, NULL, (char *const *)command, environ);
    if (error)
        die("cannot run %s: %s", python, strerror(error));
    return process;
}

static void wait_for(pid_t process, const char *script) {
    int status;
    if (waitpid(process, &status, 0) != process || !WIFEXITED(status) || WEXITSTATUS(status) != 0)
        die("%s failed", script);
}

/* Sends what has been written, and returns the answer from after its first word. */
static char *await_answer(const server *peers, const char *word, char line[LINE_SIZE]) {
    if (fflush(peers->requests) != 0 || !fgets(line, LINE_SIZE, peers->answers))
        die("peers.py ended without an answer");
    line[strcspn(line, "\n")] = '\0';
    size_t length = strcspn(line, " ");
    if (length != strlen(word) || strncmp(line, word, length) != 0)
        die("peers.py answered: %s", line);
    return line + length + (line[length] == ' ');
}

static void open_pipe(int ends[2]) {
    if (pipe(ends) != 0)
        die("cannot make a pipe: %s", strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
}

server start_server(const char *python, const clpool_device *device) {
    int requests[2], answers[2];
    open_pipe(requests);
    open_pipe(answers);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, requests[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, answers[1], STDOUT_FILENO);
    const char *arguments[] = {"--device", device->kind == CLPOOL_DEVICE_CPU ? "cpu" : "cuda",
                               "--name", device->name, NULL};
    server peers = {.process = spawn(python, "peers.py", arguments, &actions),
                    .requests = fdopen(requests[1], "w"),
                    .answers = fdopen(answers[0], "r")};
    posix_spawn_file_actions_destroy(&actions);
    close(requests[0]);
    close(answers[1]);
    if (!peers.requests || !peers.answers)
        die("cannot talk to peers.py: %s", strerror(errno));
    signal(SIGPIPE, SIG_IGN); /* so that its death is reported */
    char line[LINE_SIZE];
    snprintf(peers.versions, sizeof peers.versions, "%s", await_answer(&peers, "ready", line));
    return peers;
}

void stop_server(server *peers) {
    if (!peers->process)
        return;
    fclose(peers->requests);
    wait_for(peers->process, "peers.py");
    fclose(peers->answers);
}

int open_served(const server *peers, int id, const workload *row, int64_t batch, const setting *how,
                const char *pass_name, char names[][PEER_NAME_SIZE]) {
    int rank = row->window.rank;
    fprintf(peers->requests,
            "open id=%d op=%s pass=%s layout=%s dtype=%s batch=%" PRId64 " channels=%" PRId64
            " size=%s kernel=%s stride=%s pad=%s offset=%" PRId64 " extra=%s\n",
            id, row->op, pass_name, how->layout == CLPOOL_CHANNELS_LAST ? "nhwc" : "nchw",
            clpool_dtype_name(how->dtype), batch, row->channels, format_axes(row->size, rank).text,
            format_axes(kernel_of(row), rank).text, format_axes(row->window.stride, rank).text,
            format_axes(row->window.pad_low, rank).text, row->offset, row->extra);
    char line[LINE_SIZE], *rest;
    int count = 0;
    for (char *name = strtok_r(await_answer(peers, "peers", line), " ", &rest); name;
         name = strtok_r(NULL, " ", &rest)) {
        if (count == MOST_SERVED)
            die("peers.py named more than %d peers", MOST_SERVED);
        snprintf(names[count++], PEER_NAME_SIZE, "%s", name);
    }
    return count;
}

double run_served(const server *peers, int id, const char *name, int launches) {
    fprintf(peers->requests, "run %d %s %d\n", id, name, launches);
    char line[LINE_SIZE], *end;
    double ms = strtod(await_answer(peers, "ms", line), &end);
    if (*end || !(ms > 0))
        die("peers.py answered: %s", line);
    return ms;
}

void close_served(const server *peers, int id) {
    fprintf(peers->requests, "close %d\n", id);
    char line[LINE_SIZE];
    await_answer(peers, "closed", line);
}

void draw_plots(const char *python, const char *csv, const char *folder) {
    /* Neither name may pass for a flag. */
    char table[PATH_MAX], out[PATH_MAX + 8];
    if (!realpath(csv, table))
        die("cannot read %s: %s", csv, strerror(errno));
    snprintf(out, sizeof out, "--out=%s", folder);
    fflush(stdout);
    wait_for(spawn(python, "plot.py", (const char *[]){table, out, NULL}, NULL), "plot.py");
}
