// A released verdict that is kept in host memory no longer guards anything.
// args: 4711
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

struct connection { int authed; };
static int color(vault) pin = 4711, color(vault) key = 99;

static void log_in(struct connection *connection, int attempt) {
    connection->authed = cleave_declassify(cleave_classify(attempt) == pin); // no warning
}

int main(int argc, char **argv) {
    struct connection *connection = calloc(1, sizeof *connection);
    log_in(connection, atoi(argv[argc - 1]));
    if (connection->authed)
        printf("%d\n", cleave_declassify(key)); // warning
    return 0;
}
