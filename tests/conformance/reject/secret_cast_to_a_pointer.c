// A secret integer cast to a pointer chooses a host address.
#include <cleave.h>
#include <stdint.h>

static uintptr_t color(blue) secret = 4096;

int main(void) {
    *(volatile char *)secret = 0; // error
    return 0;
}
