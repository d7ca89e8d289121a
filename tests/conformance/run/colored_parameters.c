// A colored parameter makes a free argument secret, and places the object that it points to.
#include <cleave.h>
#include <stdio.h>
#include <string.h>

static int square(int color(blue) side) { return side * side; }

static void fill(char color(red) *text, char letter) { memset(text, letter, 3); }

int main(int argc, char **argv) {
    (void)argv;
    char word[4] = {0}, shown[4];
    fill(word, 'z');
    cleave_declassify_bytes(shown, word, sizeof word);
    printf("%d %d %s\n", cleave_declassify(square(7)), cleave_declassify(square(cleave_classify(argc + 1))), shown);
    return 0;
}
