// A big number with a flexible array grows by a secret amount and is released at a secret length.
// args: 30
// expect: 265252859812191058636308480000000
#include <cleave.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct big { size_t count; uint32_t limbs[]; };
static unsigned color(blue) limit;

static struct big *multiply(struct big *old, uint32_t factor) {
    struct big *product = malloc(sizeof *product + (old->count + 1) * sizeof(uint32_t));
    if (!product) abort();
    uint64_t carry = 0;
    size_t i;
    for (i = 0; i < old->count || carry; i++, carry >>= 32) {
        if (i < old->count) carry += (uint64_t)old->limbs[i] * factor;
        product->limbs[i] = (uint32_t)carry;
    }
    product->count = i;
    free(old);
    return product;
}

static uint32_t divide(struct big *number, uint32_t divisor) {
    uint64_t rest = 0;
    for (size_t i = number->count; i-- > 0; rest %= divisor) {
        rest = rest << 32 | number->limbs[i];
        number->limbs[i] = (uint32_t)(rest / divisor);
    }
    while (number->count && !number->limbs[number->count - 1]) number->count--;
    return (uint32_t)rest;
}

int main(int argc, char **argv) {
    limit = cleave_classify((unsigned)atoi(argv[argc - 1])) % 50;
    struct big *number = malloc(sizeof *number + sizeof(uint32_t));
    number->count = number->limbs[0] = 1;
    for (unsigned i = 2; i <= limit; i++) number = multiply(number, i);
    char digits[100], *first = digits + sizeof digits, shown[101] = "";
    while (number->count) *--first = (char)('0' + divide(number, 10));
    cleave_declassify_bytes(shown, first, (size_t)(digits + sizeof digits - first));
    puts(shown);
    return 0;
}
