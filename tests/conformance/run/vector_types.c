// Vector values are computed inside, and cross as bytes.
#include <cleave.h>
#include <stdio.h>

typedef int lanes __attribute__((vector_size(16)));
static lanes color(blue) state = {1, 2, 3, 4};

static lanes step(lanes value) { return (value * value + (lanes){1, 0, 1, 0}) & (value < 500); }

int main(int argc, char **argv) {
    (void)argv;
    state[2] += cleave_classify(argc);
    for (int i = 0; i < 3; i++) state = step(state);
    int shown[4];
    cleave_declassify_bytes(shown, &state, sizeof shown);
    printf("%d %d %d %d\n", shown[0], shown[1], shown[2], shown[3]);
    return 0;
}
