// Mutually recursive functions walk a secret text through a pointer to a pointer.
// args: "2 * (3 + 4) - -10 / (1 + 1)" "7 +"
// expect: 19\nmalformed
#include <cleave.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct parser { const char *next; int failed; };
static char color(blue) text[64];

static long sum(struct parser *parser);

static int take(const char **next, char wanted) {
    while (isspace((unsigned char)**next)) ++*next;
    return **next == wanted ? ++*next, 1 : 0;
}

static long factor(struct parser *parser) {
    if (take(&parser->next, '-')) return -factor(parser);
    if (take(&parser->next, '(')) {
        long inner = sum(parser);
        parser->failed |= !take(&parser->next, ')');
        return inner;
    }
    char *end;
    long number = strtol(parser->next, &end, 10);
    if (end == parser->next) parser->failed = 1;
    parser->next = end;
    return number;
}

static long product(struct parser *parser) {
    for (long value = factor(parser);;) {
        if (take(&parser->next, '*')) value *= factor(parser);
        else if (take(&parser->next, '/')) value /= factor(parser);
        else return value;
    }
}

static long sum(struct parser *parser) {
    for (long value = product(parser);;) {
        if (take(&parser->next, '+')) value += product(parser);
        else if (take(&parser->next, '-')) value -= product(parser);
        else return value;
    }
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        text[cleave_classify_bytes(text, sizeof text - 1, argv[i], strlen(argv[i]))] = 0;
        struct parser parser = {text, 0};
        long value = sum(&parser);
        if (cleave_declassify(parser.failed)) puts("malformed");
        else printf("%ld\n", cleave_declassify(value));
    }
    return 0;
}
