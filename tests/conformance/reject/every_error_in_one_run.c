// Independent leaks are all reported, and one in a helper that is called twice only once.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;
static int color(red) other = 2;
int visible;

static void publish(int value) {
    visible = value; // error
}

int main(int argc, char **argv) {
    (void)argv;
    publish(secret);
    publish(secret + 1);
    printf("%d\n", other); // error
    other = argc; // error
    if (secret)
        puts("set"); // error
    return 0;
}
