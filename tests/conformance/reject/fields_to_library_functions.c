#include <cleave.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct account { int id; long color(red) balance; };

static int by_id(const void *left, const void *right) {
    return ((const struct account *)left)->id - ((const struct account *)right)->id;
}

int main(void) {
    struct account accounts[2] = {{1, 2}, {3, 4}};
    char buffer[64];
    qsort(accounts, 2, sizeof *accounts, by_id); // error
    memcpy(buffer, accounts, sizeof accounts);
    if (write(1, buffer, sizeof accounts) < 0) return 1; // error
    if (read(0, accounts, sizeof accounts) < 0) return 1; // error
    return memcmp(&accounts[0], &accounts[1], sizeof *accounts); // error
}
