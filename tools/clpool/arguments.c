/* Turns a command line into `arguments`, and flags' text into values. */
#include "command.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* getopt_long's code for flag 0, past every short option's. */
enum {
    FIRST_FLAG_CODE = 256,
};

static const flag help_flag = {"help", NULL, "show this text"};

static int find_flag(const arguments *args, const char *name) {
    for (int i = 0; i < args->flag_count; i++)
        if (strcmp(args->flags[i]->name, name) == 0)
            return i;
    return -1;
}

static void list_flags(const command *chosen, arguments *args) {
    *args = (arguments){0};
    for (int group = 0; group < MAX_FLAG_GROUPS && chosen->flags[group]; group++)
        for (const flag *each = chosen->flags[group]; each->name; each++) {
            assert(args->flag_count < MAX_FLAGS - 1);
            args->flags[args->flag_count++] = each;
        }
    args->flags[args->flag_count++] = &help_flag;
}

static bool read_flags(int argc, char **argv, arguments *args) {
    struct option options[MAX_FLAGS + 1] = {0};
    for (int i = 0; i < args->flag_count; i++)
        options[i] = (struct option){args->flags[i]->name,
                                     args->flags[i]->value ? required_argument : no_argument, NULL,
                                     FIRST_FLAG_CODE + i};
    const char *letters = find_flag(args, "output") < 0 ? ":h" : ":ho:";
    optind = 0; /* a command may parse lines of its own */
    for (int code; (code = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        if (code == ':')
            return FAIL_USAGE("%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt >= FIRST_FLAG_CODE)
            return FAIL_USAGE("--%s takes no value", options[optopt - FIRST_FLAG_CODE].name);
        if (code == '?' && optopt)
            return FAIL_USAGE("unknown flag -%c", optopt);
        if (code == '?')
            return FAIL_USAGE("unknown or ambiguous flag %s", argv[optind - 1]);
        int position = code >= FIRST_FLAG_CODE ? code - FIRST_FLAG_CODE
                                               : find_flag(args, code == 'o' ? "output" : "help");
        args->values[position] = optarg ? optarg : "";
    }
    return true;
}

bool parse_arguments(const command *chosen, int argc, char **argv, arguments *args) {
    list_flags(chosen, args);
    if (!read_flags(argc, argv, args))
        return false;
    args->operands = argv + optind;
    args->operand_count = argc - optind;
    if (flag_text(args, "help"))
        return true;
    if (args->operand_count < chosen->operands)
        return FAIL_USAGE("too few arguments for: clpool %s %s", chosen->name, chosen->usage);
    int most = chosen->operands + chosen->optional_operands;
    if (args->operand_count > most)
        return FAIL_USAGE("unexpected argument '%s'", args->operands[most]);
    return true;
}

static void print_flag(const flag *shown) {
    char label[64];
    snprintf(label, sizeof label, "%s--%s %s", strcmp(shown->name, "output") == 0 ? "-o, " : "",
             shown->name, shown->value ? shown->value : "");
    for (const char *line = shown->help; *line; label[0] = '\0') {
        int length = (int)strcspn(line, "\n");
        printf("  %-22s %.*s\n", label, length, line);
        line += length + (line[length] == '\n');
    }
}

void print_command_help(const command *chosen) {
    arguments args;
    list_flags(chosen, &args);
    printf("Usage: clpool %s %s\n\n%s.\n%s\nFlags:\n", chosen->name, chosen->usage, chosen->summary,
           chosen->details);
    for (int i = 0; i < args.flag_count; i++)
        print_flag(args.flags[i]);
    printf("\nExamples:\n%s", chosen->examples);
}

const char *flag_text(const arguments *args, const char *name) {
    int position = find_flag(args, name);
    return position < 0 ? NULL : args->values[position];
}

bool require_flag(const arguments *args, const char *name) {
    return flag_text(args, name) ||
           FAIL_USAGE("%s--%s is required", strcmp(name, "output") == 0 ? "-o or " : "", name);
}

bool exclusive_flags(const arguments *args, const char *one, const char *other) {
    return !flag_text(args, one) || !flag_text(args, other) ||
           FAIL_USAGE("--%s and --%s cannot be used together", one, other);
}

bool is_word(const char *text, const char *word) {
    for (; *text && tolower((unsigned char)*text) == tolower((unsigned char)*word); text++)
        word++;
    return !*text && !*word;
}

int find_choice(const char *text, const char *const *choices) {
    for (int i = 0; choices[i]; i++)
        if (is_word(text, choices[i]))
            return i;
    return -1;
}

bool flag_choice(const arguments *args, const char *name, const char *const *choices, int *chosen) {
    const char *text = flag_text(args, name);
    if (!text)
        return true;
    *chosen = find_choice(text, choices);
    if (*chosen >= 0)
        return true;
    record_misuse("--%s is '%s', but must be one of: %s", name, text, choices[0]);
    for (int i = 1; choices[i]; i++)
        record_misuse("%s, %s", failure_text(), choices[i]);
    return false;
}

bool flag_integer(const arguments *args, const char *name, int64_t *value) {
    const char *text = flag_text(args, name);
    if (!text)
        return true;
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return (end != text && !*end && !errno) ||
           FAIL_USAGE("--%s is '%s', but must be a whole number within 64 bits", name, text);
}

bool flag_real(const arguments *args, const char *name, double *value) {
    const char *text = flag_text(args, name);
    if (!text)
        return true;
    char *end;
    *value = strtod(text, &end);
    return (end != text && !*end) || FAIL_USAGE("--%s is '%s', but must be a number", name, text);
}

int parse_list(const char *text, const char *separators, int64_t *numbers, int capacity) {
    for (int count = 0; count < capacity && isdigit((unsigned char)*text);) {
        char *end;
        errno = 0;
        numbers[count++] = strtoll(text, &end, 10);
        if (errno || !strchr(separators, *end))
            break;
        if (!*end)
            return count;
        text = end + 1;
    }
    return 0;
}

int parse_sizes(const char *text, int64_t sizes[CLPOOL_MAX_RANK]) {
    return parse_list(text, "xX,", sizes, CLPOOL_MAX_RANK);
}
