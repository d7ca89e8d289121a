// An abort under a secret branch ends the program even if the host never asks for anything.
// signal: SIGABRT
#include <cleave.h>
#include <stdlib.h>

static int color(blue) attempts;

int main(int argc, char **argv) {
    (void)argv;
    attempts += cleave_classify(argc);
    if (attempts > 0) abort();
    return 0;
}
