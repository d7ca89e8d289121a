// One value cannot be blue on one path and red on another.
#include <cleave.h>

static int color(blue) secret = 1;
static int color(red) other = 2;

int main(int argc, char **argv) {
    (void)argv;
    return cleave_declassify(argc > 1 ? secret : other); // error
}
