// cleave_classify is not for pointers.
#include <cleave.h>

int main(int argc, char **argv) {
    static char color(blue) first;
    first = *cleave_classify(argv[0]); // error
    return argc;
}
