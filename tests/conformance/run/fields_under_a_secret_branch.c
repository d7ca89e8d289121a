// A secret may decide which fields are used, since the host names the structs beforehand.
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

struct account { int id; long color(bank) balance; };

static void transfer(struct account *from, struct account *to, long amount) {
    if (from->balance < amount) return;
    from->balance -= amount;
    to->balance += amount;
}

int main(void) {
    struct account *accounts = calloc(4, sizeof *accounts);
    accounts[0].balance = 100;
    for (int i = 0; i < 12; i++) transfer(&accounts[i % 4], &accounts[(i + 1) % 4], 70 - 5 * i);
    if (accounts[0].balance > 20)
        for (int i = 1; i < 4; i++) accounts[i].balance++;
    for (int i = 0; i < 4; i++) printf("%ld\n", cleave_declassify(accounts[i].balance));
    return 0;
}
