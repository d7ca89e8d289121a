// One AVL tree implementation serves an enclave and the host; inserts never wait.
// args: 3000
// max-waits: 2
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

struct node { struct node *child[2]; int key, height; };
static struct node color(blue) *private_root;
static struct node *public_root;

static int height(const struct node *node) { return node ? node->height : 0; }

static struct node *measure(struct node *node) {
    int left = height(node->child[0]), right = height(node->child[1]);
    node->height = 1 + (left > right ? left : right);
    return node;
}

static struct node *lift(struct node *node, int side) {
    struct node *top = node->child[side];
    node->child[side] = top->child[!side];
    top->child[!side] = measure(node);
    return measure(top);
}

static struct node *insert(struct node *node, int key) {
    if (!node) {
        node = calloc(1, sizeof *node);
        node->key = key;
        return measure(node);
    }
    if (key == node->key) return node;
    int side = key > node->key;
    struct node *child = node->child[side] = insert(node->child[side], key);
    if (height(child) - height(node->child[!side]) < 2) return measure(node);
    if (height(child->child[!side]) > height(child->child[side])) node->child[side] = lift(child, !side);
    return lift(node, side);
}

static unsigned consume(struct node *node, unsigned sum) {
    if (!node) return sum;
    sum = consume(node->child[1], consume(node->child[0], sum) * 31 + (unsigned)node->key);
    free(node);
    return sum;
}

int main(int argc, char **argv) {
    for (int i = atoi(argv[argc - 1]); i > 0; i--) {
        private_root = insert(private_root, cleave_classify(i * 7919 % 2003));
        public_root = insert(public_root, i % 97);
    }
    printf("%d %d\n", cleave_declassify(height(private_root)), height(public_root));
    printf("%u %u\n", cleave_declassify(consume(private_root, 0)), consume(public_root, 0));
    return 0;
}
