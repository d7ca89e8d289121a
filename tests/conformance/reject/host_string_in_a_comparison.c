// Hardened mode: strcmp does not classify.
#include <cleave.h>
#include <string.h>

static char color(blue) password[8];

int main(int argc, char **argv) {
    return cleave_declassify(strcmp(password, argv[argc - 1])); // error
}
