// A global's twin is the same by its name and by a pointer, and may start with pointers.
#include <cleave.h>
#include <stdio.h>

static int color(blue) limit = 12;
static int negate(int x) { return -x; }
struct rule { int id; int color(blue) *bound; int color(blue) (*apply)(int); char color(red) tag[4]; };

static struct rule rules[3] = {[1] = {1, &limit, negate, {5, 6}}};
static const struct rule fallback = {2, &limit, negate, {7}};
static struct rule *current = &rules[1];

static int run(const struct rule *rule) { return cleave_declassify(rule->apply(*rule->bound)); }

int main(void) {
    static struct rule kept = {.tag = {9}};
    rules[1].tag[1]++;
    struct rule *end = rules + 3;
    end[-1] = fallback;
    printf("%d %d %d\n", run(current), run(&fallback), run(&rules[2]));
    printf("%d %d\n", cleave_declassify(current->tag[1]), cleave_declassify(kept.tag[0] + rules[2].tag[0]));
    return 0;
}
