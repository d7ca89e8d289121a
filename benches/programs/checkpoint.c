// What a program does without mirror.c: OpenSSL's AES-256-GCM, and a file that replaces the last.
// "cipher" only encrypts, in place. "heap" writes 64 bytes to a mapped file, and syncs that.
#include "worker.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <sys/mman.h>
#include <unistd.h>

// It stays in the processor's cache between the cipher and the kernel.
enum { PIECE = 256 << 10 };

static unsigned char *model, piece[PIECE], key[32], nonce[12], tag[16];
static EVP_CIPHER_CTX *cipher;

static int encrypt_model(int file) {
  int size;
  EVP_EncryptInit_ex(cipher, EVP_aes_256_gcm(), NULL, key, nonce);
  for (unsigned char *next = model; next < model + BYTES; next += PIECE) {
    EVP_EncryptUpdate(cipher, file < 0 ? next : piece, &size, next, PIECE);
    if (file >= 0 && write(file, piece, PIECE) != PIECE)
      return 0;
  }
  return EVP_EncryptFinal_ex(cipher, piece, &size);
}

static int save(void) {
  const int file = open("draft", O_WRONLY | O_CREAT | O_TRUNC, 0600), folder = open(".", O_RDONLY);
  return encrypt_model(file) && EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, 16, tag) &&
         !fsync(file) && !close(file) && !rename("draft", "checkpoint") && !fsync(folder) &&
         !close(folder);
}

static int restore(void) {
  int size, file = open("checkpoint", O_RDONLY);
  EVP_DecryptInit_ex(cipher, EVP_aes_256_gcm(), NULL, key, nonce);
  for (unsigned char *next = model; read(file, piece, PIECE) == PIECE; next += PIECE)
    EVP_DecryptUpdate(cipher, next, &size, piece, PIECE);
  return EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, 16, tag) &&
         EVP_DecryptFinal_ex(cipher, piece, &size) && !close(file);
}

static int touch_page(void) {
  static char *page;
  if (!page) {
    const int file = open("page", O_RDWR | O_CREAT, 0600);
    page =
        ftruncate(file, 4096) ? NULL : mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  }
  return !msync(memset(page, *page + 1, 64), 4096, MS_SYNC);
}

static uint64_t run_case(const char *name, uint64_t count) {
  for (uint64_t i = 0; i < count; i++)
    if (!(name[0] == 's'   ? save()
          : name[0] == 'r' ? restore()
          : name[0] == 'h' ? touch_page()
                           : encrypt_model(-1)))
      fail("cannot use the checkpoint");
  return 0;
}

int main(void) {
  model = memset(malloc(BYTES), 1, BYTES);
  cipher = EVP_CIPHER_CTX_new();
  return serve(NULL);
}
