// The destination of cleave_classify_bytes holds no pointers, however it is reached.
#include <cleave.h>

struct slice { char *start; };
struct message { int tag; struct slice parts[2]; };
static struct message color(blue) message;
char request[sizeof message];

static void receive(void *to, size_t size) {
    cleave_classify_bytes(to, size, request, size); // error
}

int main(void) {
    receive(&message, sizeof message); // may be named
    return 0;
}
