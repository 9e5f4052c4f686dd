# What the build does differently for each compiler and system.
if(MSVC)
  add_compile_options(/W3 /utf-8 /experimental:c11atomics $<$<BOOL:${CLPOOL_WERROR}>:/WX>)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
else()
  # Clang would fuse a * b + c on Arm, and so move the edges of windows.
  add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes
                      -Wmissing-prototypes $<$<BOOL:${CLPOOL_WERROR}>:-Werror>)
endif()

set(pkgconfig_opencl -lOpenCL)
set(own_folder $ORIGIN)
if(WIN32)
  set(platform windows)
  set(system_libraries advapi32)
  # Windows 8, and with MinGW, C99's printf.
  add_compile_definitions(_WIN32_WINNT=0x0602 __USE_MINGW_ANSI_STDIO=1)
  if(MINGW)
    add_compile_options(-Wvla) # which MSVC lacks
    # So that the DLL needs none of MinGW's beside it.
    add_link_options(-static-libgcc)
  endif()
else()
  set(platform posix)
  set(system_libraries Threads::Threads m)
  add_compile_definitions(_XOPEN_SOURCE=700)
endif()
if(APPLE)
  add_compile_definitions(_DARWIN_C_SOURCE CL_SILENCE_DEPRECATION)
  set(pkgconfig_opencl "-framework OpenCL")
  set(own_folder @loader_path)
endif()
