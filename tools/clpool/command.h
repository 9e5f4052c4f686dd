/* Subcommands and their flags. To add one, define a `command` in a file of its own and list it in
 * main.c; parsing and --help follow from the definition. */
#ifndef COMMAND_COMMAND_H
#define COMMAND_COMMAND_H

#include "report.h"

enum {
    MAX_FLAG_GROUPS = 12,
    MAX_FLAGS = 48,
};

/* A group of flags is an array that ends with {0}. "output" is also -o. */
typedef struct flag {
    const char *name;
    const char *value; /* what --help calls its value; NULL if it takes none */
    const char *help;
} flag;

typedef struct arguments {
    char *const *operands;
    int operand_count;
    int flag_count;
    const flag *flags[MAX_FLAGS];
    const char *values[MAX_FLAGS];
} arguments;

typedef struct command {
    const char *name;
    const char *summary;
    const char *usage; /* what follows the name */
    const char *details;
    const char *examples;
    int operands;          /* how many it needs */
    int optional_operands; /* and how many more it takes */
    const flag *flags[MAX_FLAG_GROUPS];
    bool (*run)(const arguments *args);
} command;

/* argv[0] is skipped. Every command also takes --help, with which operands are not counted. */
bool parse_arguments(const command *chosen, int argc, char **argv, arguments *args);
void print_command_help(const command *chosen);

/* The flag's last value, "" if it takes none, or NULL if it was not given. */
const char *flag_text(const arguments *args, const char *name);
bool require_flag(const arguments *args, const char *name);
/* Fails if both were given. */
bool exclusive_flags(const arguments *args, const char *one, const char *other);

/* These leave the result as it is if the flag was not given. `choices` ends with NULL. */
bool flag_choice(const arguments *args, const char *name, const char *const *choices, int *chosen);
bool flag_integer(const arguments *args, const char *name, int64_t *value);
bool flag_real(const arguments *args, const char *name, double *value);

/* Compares in any case. */
bool is_word(const char *text, const char *word);

/* The position of `text` in `choices`, or -1. */
int find_choice(const char *text, const char *const *choices);

/* Returns how many numbers the text held; 0 if it is no such list. */
int parse_list(const char *text, const char *separators, int64_t *numbers, int capacity);

/* Likewise for "3", "3x2" or "3,2". */
int parse_sizes(const char *text, int64_t sizes[CLPOOL_MAX_RANK]);

#endif
