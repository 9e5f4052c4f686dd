# Defines clpool::clpool (shared) and clpool::clpool_static.
include(CMakeFindDependencyMacro)
find_dependency(OpenCL)
find_dependency(Threads)
find_dependency(CLBlast)
include("${CMAKE_CURRENT_LIST_DIR}/clpool-targets.cmake")
