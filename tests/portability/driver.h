/* For code that stands between the library and the OpenCL driver. */
#ifndef PORTABILITY_DRIVER_H
#define PORTABILITY_DRIVER_H

#include <clpool/runtime.h>
#include <dlfcn.h>

#define REAL(function) (__extension__(__typeof__(function) *) dlsym(RTLD_NEXT, #function))

#endif
