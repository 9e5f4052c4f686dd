/* This process, its terminal and its system. */
#ifndef CLP_PLATFORM_PROCESS_H
#define CLP_PLATFORM_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

uint32_t clp_process_id(void);

bool clp_is_terminal(FILE *file);

/* For a program, never the library: has the terminal understand UTF-8 and escape sequences. */
void clp_prepare_console(void);

/* Its name, version and processor, such as "Linux 6.1.0 x86_64". */
void clp_describe_system(char *text, size_t size);

#endif
