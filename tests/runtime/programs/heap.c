/* Checks the enclave's allocator from inside. */
#include <assert.h>
#include <cleave.h>
#include <errno.h>
#include <stdint.h>

enum { BLOCKS = 300, MIB = 1 << 20 };

static uint64_t color(vault) state = 1;
/* Volatile, or the optimiser would answer for the allocator. */
static unsigned char color(vault) *volatile blocks[BLOCKS];

static size_t below(size_t limit) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (state >> 33) % limit;
}

static void expect(const unsigned char *bytes, size_t from, size_t to, unsigned char value) {
  for (size_t i = from; i < to; i++)
    assert(bytes[i] == value);
}

static void every_allocation_starts_zeroed(void) {
  static size_t color(vault) sizes[BLOCKS];
  for (size_t round = 0; round < 100000; round++) {
    size_t i = below(BLOCKS), size = 1 + below(below(50) ? 200 : 1 + round), kept = 0;
    size_t alignment = (size_t)16 << (below(3) ? 0 : below(10));
    if (alignment == 16 && below(2)) {
      kept = sizes[i] < size ? sizes[i] : size;
      blocks[i] = realloc(blocks[i], size);
    } else {
      free(blocks[i]);
      blocks[i] = alignment == 16 ? malloc(size) : aligned_alloc(alignment, size);
    }
    assert((uintptr_t)blocks[i] % alignment == 0);
    expect(blocks[i], 0, kept, 0xaa);
    expect(blocks[i], kept, size, 0);
    memset(blocks[i], 0xaa, sizes[i] = size);
  }
  for (size_t i = 0; i < BLOCKS; i++)
    free(blocks[i]);
}

/* Returns how many blocks of 1 MiB there was room for. */
static size_t a_full_heap_gives_null(void) {
  static void color(vault) * aligned;
  size_t color(vault) count = 0, huge = SIZE_MAX;
  while ((blocks[count] = malloc(MIB)), blocks[count])
    count++;
  blocks[count + 1] = realloc(blocks[0], 4 * MIB);
  blocks[count + 2] = calloc(huge / 2, 4);
  blocks[count + 3] = malloc(huge);
  assert(!blocks[count + 1] && !blocks[count + 2] && !blocks[count + 3]);
  assert(posix_memalign(&aligned, 64, 2 * MIB) == ENOMEM);
  assert(posix_memalign(&aligned, 24, 8) == EINVAL);
  for (size_t i = 0; i < count; i++)
    free(blocks[i]);
  assert(posix_memalign(&aligned, 4096, (count - 1) * MIB) == 0);
  return count;
}

int main(void) {
  every_allocation_starts_zeroed();
  return (int)cleave_declassify(a_full_heap_gives_null());
}
