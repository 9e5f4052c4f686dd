#include <clpool/clpool.h>

#include <string>

// check.sh writes this, to take the address of every function that the library exports. One that
// is declared without C linkage would not link.
#include "every_function.h"

int main() {
    return std::string(clpool_version()) == PACKAGE_VERSION ? 0 : 1;
}
