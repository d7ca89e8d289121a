#include <cleave.h>
#include <stdio.h>

struct account { int id; long color(red) balance; };

static int sum(const unsigned char *bytes, size_t size) {
    int total = 0;
    for (size_t i = 0; i < size; i++) total += bytes[i]; // error
    return total;
}

int main(void) {
    struct account account = {1, 2};
    printf("%d\n", *(int *)&account);
    printf("%ld\n", ((long *)&account)[1]); // error
    return sum((const unsigned char *)&account, sizeof account);
}
