// A value passes round twelve enclaves, as often as the host likes.
// args: 20
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

#define STAGE(name, salt)                             \
    static unsigned color(name) name##_state = salt;  \
    static unsigned name(unsigned input) { return cleave_declassify(name##_state = name##_state * 31 + input); }

STAGE(aries, 1) STAGE(taurus, 2) STAGE(gemini, 3) STAGE(cancer, 4) STAGE(leo, 5) STAGE(virgo, 6)
STAGE(libra, 7) STAGE(scorpio, 8) STAGE(archer, 9) STAGE(goat, 10) STAGE(aquarius, 11) STAGE(pisces, 12)

int main(int argc, char **argv) {
    for (int turn = atoi(argv[argc - 1]); turn > 0; turn--) {
        unsigned half = virgo(leo(cancer(gemini(taurus(aries(cleave_classify((unsigned)turn)))))));
        aries_state ^= pisces(aquarius(goat(archer(scorpio(libra(half))))));
    }
    printf("%u\n", cleave_declassify(aries_state));
    return 0;
}
