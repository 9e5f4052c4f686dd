/* What GCC and Clang can check, and MSVC has no word for. */
#ifndef CLP_CORE_ATTRIBUTES_H
#define CLP_CORE_ATTRIBUTES_H

#if defined(__MINGW32__) && !defined(__clang__)
#define CLP_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#elif defined(__GNUC__)
#define CLP_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define CLP_PRINTF(text, first)
#endif

#endif
