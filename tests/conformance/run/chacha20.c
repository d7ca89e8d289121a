// A stream cipher encrypts host lines under a key that stays inside (RFC 8439, section 2.4.2).
// stdin: Ladies and Gentlemen of the class of '99: If I could offer you only one tip\nsecond line\n
// expect: 6e2e359a2568f98041ba0728dd0d6981e97e7aec1d4360c20a27afccfd9fae0b
// max-waits: 2
#include <cleave.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static uint8_t color(vault) key[32];

static void quarter(uint32_t *a, uint32_t *b, uint32_t *c, uint32_t *d) {
    *a += *b, *d ^= *a, *d = *d << 16 | *d >> 16;
    *c += *d, *b ^= *c, *b = *b << 12 | *b >> 20;
    *a += *b, *d ^= *a, *d = *d << 8 | *d >> 24;
    *c += *d, *b ^= *c, *b = *b << 7 | *b >> 25;
}

static void encrypt(uint8_t *text, size_t size, const uint8_t *secret, uint32_t nonce) {
    uint32_t input[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574, [12] = 1, 0, nonce}, x[16];
    memcpy(input + 4, secret, 32);
    for (size_t done = 0; done < size; done += 64, input[12]++) {
        memcpy(x, input, sizeof x);
        for (int round = 0; round < 20; round++)
            for (int i = 0, slant = round & 1; i < 4; i++)
                quarter(&x[i], &x[4 + (i + slant) % 4], &x[8 + (i + 2 * slant) % 4], &x[12 + (i + 3 * slant) % 4]);
        for (size_t i = 0; i < 64 && done + i < size; i++)
            text[done + i] ^= (uint8_t)((x[i / 4] + input[i / 4]) >> i % 4 * 8);
    }
}

int main(void) {
    static uint32_t color(vault) nonce = 0x4a000000;
    char line[128];
    for (int i = 0; i < 32; i++) key[i] = (uint8_t)i;
    while (fgets(line, sizeof line, stdin)) {
        uint8_t text[128];
        size_t size = cleave_classify_bytes(text, sizeof text, line, strlen(line));
        encrypt(text, size, key, nonce++);
        cleave_declassify_bytes(line, text, size);
        for (size_t i = 0; i < size; i++) printf("%02x", line[i] & 255);
        putchar('\n');
    }
    return 0;
}
