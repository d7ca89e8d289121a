// Each reader gets its own copy of constant data, pointers within it included.
#include <cleave.h>
#include <stdio.h>
#include <string.h>

struct unit { const char *name; int scale; };
static const struct unit units[] = {{"one", 1}, {"dozen", 12}, {"gross", 144}};
static const int color(blue) choice[2] = {2, 1};
static int color(red) other = 1;

static int weigh(const struct unit *unit) { return unit->scale + (int)strlen(unit->name); }

int main(int argc, char **argv) {
    (void)argv;
    printf("%d %d\n", cleave_declassify(weigh(&units[choice[0]])), cleave_declassify(weigh(units + other)));
    printf("%d %s\n", weigh(&units[argc]), units[cleave_declassify(choice[1])].name);
    return 0;
}
