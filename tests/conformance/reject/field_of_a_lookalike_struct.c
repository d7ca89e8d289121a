#include <cleave.h>
#include <stdio.h>

struct account { int id; long color(red) balance; };
struct open_account { int id; long balance; };
struct other { int id; long color(red) total; };

int main(void) {
    struct account account = {1, 2};
    printf("%d\n", ((struct open_account *)&account)->id);
    printf("%ld\n", ((struct open_account *)&account)->balance); // error
    ((struct other *)&account)->total++; // error
    return 0;
}
