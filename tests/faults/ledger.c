#include "ledger.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CAPACITY = 1 << 16
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    const void *object;
    const char *source;
} held[CAPACITY];
static int count;

static _Noreturn void give_up(const char *reason) {
    fprintf(stderr, "the library %s\n", reason);
    abort();
}

void ledger_hold(const void *object, const char *source) {
    if (!object)
        return;
    pthread_mutex_lock(&lock);
    if (count == CAPACITY)
        give_up("holds more than the ledger can list");
    held[count].object = object;
    held[count++].source = source;
    pthread_mutex_unlock(&lock);
}

void ledger_drop(const void *object) {
    if (!object)
        return;
    pthread_mutex_lock(&lock);
    int at = count - 1;
    while (at >= 0 && held[at].object != object)
        at--;
    if (at < 0)
        give_up("released something that it does not hold");
    memmove(held + at, held + at + 1, (size_t)(--count - at) * sizeof *held);
    pthread_mutex_unlock(&lock);
}

int ledger_count(void) {
    pthread_mutex_lock(&lock);
    int counted = count;
    pthread_mutex_unlock(&lock);
    return counted;
}

const char *ledger_newest(void) {
    pthread_mutex_lock(&lock);
    const char *source = count ? held[count - 1].source : "nothing";
    pthread_mutex_unlock(&lock);
    return source;
}
