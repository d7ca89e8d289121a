// cleave_random gives bytes that the host never sees, so a host global cannot take them.
#include <cleave.h>

char key[16];

int main(void) {
    cleave_random(key, sizeof key); // error
    return 0;
}
