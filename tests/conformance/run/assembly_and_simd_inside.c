#include <cleave.h>
#include <stdio.h>

#include <emmintrin.h>
static unsigned color(blue) lanes[4] = {1, 2, 3, 0x80000000};

static unsigned rotate(unsigned x) { __asm__("roll $3, %0" : "+r"(x) : : "cc"); return x; }

int main(int argc, char **argv) {
    (void)argv;
    __m128i all = _mm_loadu_si128((const __m128i *)lanes);
    _mm_storeu_si128((__m128i *)lanes, _mm_shuffle_epi32(_mm_add_epi32(all, _mm_set1_epi32(5)), 0x1b));
    __asm__ volatile("" : : "r"(lanes) : "memory");
    printf("%u %u %d\n", cleave_declassify(rotate(lanes[0])), rotate(argc), cleave_declassify(_mm_movemask_epi8(all)));
    return 0;
}
