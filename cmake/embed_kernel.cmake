# Writes SOURCE, with each quoted include expanded once, to OUTPUT as the C constant clp_kernel_NAME.
# Run with cmake -P. Drivers differ on include paths, so they are given one self-contained text.

function(expand path result)
  get_filename_component(path ${path} ABSOLUTE)
  get_property(seen GLOBAL PROPERTY seen_${path})
  if(seen)
    set(${result} "" PARENT_SCOPE)
    return()
  endif()
  set_property(GLOBAL PROPERTY seen_${path} TRUE)
  get_filename_component(folder ${path} DIRECTORY)
  file(READ ${path} text)
  while(text MATCHES "#include \"([^\"]+)\"")
    set(name ${CMAKE_MATCH_1})
    expand(${folder}/${name} included)
    string(REPLACE "#include \"${name}\"" "${included}" text "${text}")
  endwhile()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

get_filename_component(name ${SOURCE} NAME_WE)
expand(${SOURCE} text)
file(WRITE ${OUTPUT}.cl "${text}")
file(READ ${OUTPUT}.cl hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
file(WRITE ${OUTPUT} "#include \"kernel_sources.h\"
static const char text[] = {${bytes}0};
const clp_kernel_source clp_kernel_${name} = {\"${name}\", text, sizeof text - 1};
")
