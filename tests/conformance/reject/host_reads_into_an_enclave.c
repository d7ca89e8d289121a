// A host function gets no pointer into an enclave, even to write there.
#include <cleave.h>
#include <unistd.h>

static char color(blue) key[16];

int main(void) {
    return read(0, key, sizeof key) < 0; // error
}
