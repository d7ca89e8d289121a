// AES-128 indexes a table built at run time in its enclave (FIPS 197, appendix C.1).
// expect: 69c4e0d86a7b0430d8cdb78070b4c55a
#include <cleave.h>
#include <stdint.h>
#include <stdio.h>

static uint8_t color(vault) substitute[256], color(vault) schedule[176];

static uint8_t doubled(uint8_t x) { return (uint8_t)(x << 1 ^ (x & 0x80 ? 0x1b : 0)); }

static void build_table(uint8_t *table) {
    uint8_t power = 1;
    for (int i = 0; i < 255; i++, power ^= doubled(power)) {
        uint8_t inverse = 1;
        for (int j = i; j < 255; j++) inverse ^= doubled(inverse);
        unsigned spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
        table[power] = (uint8_t)(spread ^ spread >> 8 ^ 0x63);
    }
    table[0] = 0x63;
}

static void expand(uint8_t *words) {
    uint8_t constant = 1;
    for (int i = 16; i < 176; i++) {
        uint8_t previous = i % 16 < 4 ? substitute[words[i / 4 * 4 - 4 + (i + 1) % 4]] : words[i - 4];
        if (i % 16 == 0) previous ^= constant, constant = doubled(constant);
        words[i] = words[i - 16] ^ previous;
    }
}

static void encrypt(uint8_t block[16]) {
    for (int round = 0;; round++) {
        uint8_t moved[16];
        for (int i = 0; i < 16; i++) block[i] ^= schedule[16 * round + i];
        if (round == 10) return;
        for (int i = 0; i < 16; i++) moved[i] = substitute[block[i * 5 % 16]];
        for (int i = 0; i < 16; i++) {
            const uint8_t *column = moved + i / 4 * 4;
            uint8_t all = column[0] ^ column[1] ^ column[2] ^ column[3];
            block[i] = round == 9 ? moved[i] : moved[i] ^ all ^ doubled(moved[i] ^ column[(i + 1) % 4]);
        }
    }
}

int main(void) {
    uint8_t block[16], shown[16];
    for (int i = 0; i < 16; i++) schedule[i] = (uint8_t)i, block[i] = (uint8_t)(i * 0x11);
    build_table(substitute);
    expand(schedule);
    encrypt(block);
    cleave_declassify_bytes(shown, block, sizeof block);
    for (int i = 0; i < 16; i++) printf("%02x", shown[i]);
    return 0;
}
