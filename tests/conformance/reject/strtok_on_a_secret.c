// Functions with hidden state are refused on secrets.
#include <cleave.h>
#include <string.h>

static char color(blue) list[8] = {'a', ',', 'b'};

int main(void) {
    strtok(list, ","); // error
    return 0;
}
