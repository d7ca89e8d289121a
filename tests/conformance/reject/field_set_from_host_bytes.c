#include <cleave.h>
#include <string.h>

struct account { int id; long color(red) balance; };

int main(int argc, char **argv) {
    struct account account;
    memcpy(&account, argv[0], sizeof account); // error
    account.balance = argc; // error
    return 0;
}
