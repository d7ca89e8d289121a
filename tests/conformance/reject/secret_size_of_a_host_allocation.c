// An allocation that the host keeps cannot have a secret size.
#include <cleave.h>
#include <stdlib.h>

static size_t color(blue) secret = 3;
char *visible;

int main(void) {
    visible = malloc(secret); // error
    return 0;
}
