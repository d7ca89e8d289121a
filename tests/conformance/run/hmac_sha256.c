// Unannotated SHA-256 and HMAC follow a key into its enclave, and also serve the host (RFC 4231, case 2).
// args: Jefe "what do ya want for nothing?"
// expect: 5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843
// max-waits: 1
#include <cleave.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct sha256 { uint32_t state[8]; uint64_t length; uint8_t block[64]; };

static const uint32_t rounds[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

static uint32_t rotate(uint32_t x, int n) { return x >> n | x << (32 - n); }

static void compress(uint32_t state[8], const uint8_t *block) {
    uint32_t w[64], v[8];
    for (int i = 0; i < 16; i++, block += 4)
        w[i] = (uint32_t)block[0] << 24 | block[1] << 16 | block[2] << 8 | block[3];
    for (int i = 16; i < 64; i++)
        w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3) +
               w[i - 7] + (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10);
    memcpy(v, state, sizeof v);
    for (int i = 0; i < 64; i++) {
        uint32_t first = v[7] + (rotate(v[4], 6) ^ rotate(v[4], 11) ^ rotate(v[4], 25)) +
                         ((v[4] & v[5]) ^ (~v[4] & v[6])) + rounds[i] + w[i];
        uint32_t second = (rotate(v[0], 2) ^ rotate(v[0], 13) ^ rotate(v[0], 22)) +
                          ((v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2]));
        memmove(v + 1, v, 7 * sizeof *v);
        v[4] += first;
        v[0] = first + second;
    }
    for (int i = 0; i < 8; i++) state[i] += v[i];
}

static void start(struct sha256 *hash) {
    *hash = (struct sha256){{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                             0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}};
}

static void update(struct sha256 *hash, const void *data, size_t size) {
    const uint8_t *next = data;
    while (size > 0) {
        size_t used = hash->length % 64, taken = size < 64 - used ? size : 64 - used;
        memcpy(hash->block + used, next, taken);
        hash->length += taken, next += taken, size -= taken;
        if (hash->length % 64 == 0) compress(hash->state, hash->block);
    }
}

static void finish(struct sha256 *hash, uint8_t digest[32]) {
    static const uint8_t padding[64] = {0x80};
    uint8_t bits[8];
    for (int i = 0; i < 8; i++) bits[i] = (uint8_t)(hash->length * 8 >> (56 - 8 * i));
    update(hash, padding, 1 + (119 - hash->length % 64) % 64);
    update(hash, bits, sizeof bits);
    for (int i = 0; i < 32; i++) digest[i] = (uint8_t)(hash->state[i / 4] >> (24 - i % 4 * 8));
}

static void hmac(uint8_t mac[32], const uint8_t key[64], const void *message, size_t size) {
    struct sha256 hash;
    uint8_t pad[64];
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < 64; i++) pad[i] = key[i] ^ (pass ? 0x5c : 0x36);
        start(&hash);
        update(&hash, pad, sizeof pad);
        if (pass) update(&hash, mac, 32);
        else update(&hash, message, size);
        finish(&hash, mac);
    }
}

static void show(const uint8_t mac[32]) {
    for (int i = 0; i < 32; i++) printf("%02x", mac[i]);
    putchar('\n');
}

static uint8_t color(vault) key[64];
static uint8_t public_key[64] = {1};

int main(int argc, char **argv) {
    uint8_t color(vault) message[256];
    uint8_t mac[32], shown[32];
    cleave_classify_bytes(key, sizeof key, argv[1], strlen(argv[1]));
    hmac(mac, key, message, cleave_classify_bytes(message, sizeof message, argv[2], strlen(argv[2])));
    cleave_declassify_bytes(shown, mac, sizeof mac);
    show(shown);
    hmac(shown, public_key, argv[2], strlen(argv[2]));
    show(shown);
    return argc;
}
