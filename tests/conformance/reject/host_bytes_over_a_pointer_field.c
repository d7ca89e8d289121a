#include <cleave.h>

struct buffer { size_t size; char *bytes; };
struct connection { int socket; struct buffer color(tls) pending; };

int main(int argc, char **argv) {
    struct connection connection;
    cleave_classify_bytes(&connection.pending, sizeof connection.pending, argv[0], argc); // error
    return 0;
}
