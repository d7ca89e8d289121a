// A secret decides how many host bytes change.
#include <cleave.h>
#include <string.h>

static size_t color(blue) secret = 3;
char visible[16];

int main(void) {
    memset(visible, 1, secret); // error
    return 0;
}
