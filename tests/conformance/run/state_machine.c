// A secret state is switched on once for each host byte, with no wait until the end.
// stdin: a,"b,c",d\n"e""f",g\n
// max-waits: 1
#include <cleave.h>
#include <stdio.h>

enum state { FIELD, QUOTED, AFTER_QUOTE };
static struct { enum state state; int fields, rows; } reader color(blue);

static void feed(char byte) {
    switch (reader.state) {
    case QUOTED:
        if (byte == '"') reader.state = AFTER_QUOTE;
        return;
    case AFTER_QUOTE:
        reader.state = FIELD; /* falls through */
    case FIELD:
        switch (byte) {
        case '"': reader.state = QUOTED; break;
        case '\n': reader.rows++; /* falls through */
        case ',': reader.fields++;
        }
    }
}

int main(void) {
    for (int byte; (byte = getchar()) != EOF;) feed(cleave_classify((char)byte));
    printf("%d\n", cleave_declassify(reader.rows * 100 + reader.fields));
    return 0;
}
