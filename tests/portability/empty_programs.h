/* With this linked in, the driver builds one empty program, which stands for them all. */
#ifndef PORTABILITY_EMPTY_PROGRAMS_H
#define PORTABILITY_EMPTY_PROGRAMS_H

/* If it is set, it is told what each would have been. */
extern void (*on_kernel)(const char *name, const char *source, const char *options);

#endif
