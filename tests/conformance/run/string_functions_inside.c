// String functions run where their arguments are, and pointers that they return stay there.
// args: "  user=Ada;role=admin"
#include <cleave.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char color(blue) line[64];

int main(int argc, char **argv) {
    cleave_classify_bytes(line, sizeof line - 1, argv[argc - 1], strlen(argv[argc - 1]));
    char *copy = strdup(line + strspn(line, " ")), *rest, result[64] = {0}, shown[64];
    for (char *field = strtok_r(copy, ";", &rest); field; field = strtok_r(NULL, ";", &rest)) {
        if (strncmp(field, "role", 4) == 0) strcat(result, "/");
        strcat(result, strchr(field, '=') + 1);
    }
    free(copy);
    for (char *letter = result; *letter; letter++)
        if (isalpha((unsigned char)*letter)) *letter = (char)toupper((unsigned char)*letter);
    cleave_declassify_bytes(shown, result, sizeof result);
    printf("%s %td %d\n", shown, cleave_declassify(strstr(line, "admin") - line), cleave_declassify(!memchr(line, '#', 64)));
    return 0;
}
