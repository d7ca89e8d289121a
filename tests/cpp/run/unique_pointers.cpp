// A tree of unique pointers has a secret shape.
// expect: 20
#include <algorithm>
#include <cleave.h>
#include <iostream>
#include <memory>

struct Tree {
  int value;
  std::unique_ptr<Tree> left, right;
};

static void insert(std::unique_ptr<Tree> &tree, int value) {
  if (!tree)
    tree = std::make_unique<Tree>(value);
  else
    insert(value < tree->value ? tree->left : tree->right, value);
}

static int size(const Tree *tree) {
  return tree ? 1 + size(tree->left.get()) + size(tree->right.get()) : 0;
}

static int height(const Tree *tree) {
  return tree ? 1 + std::max(height(tree->left.get()), height(tree->right.get())) : 0;
}

int main(int count, char **) {
  int color(vault) state = cleave_classify(count);
  std::unique_ptr<Tree> color(vault) root;
  for (int i = 0; i < 20; i++) {
    state = (state * 75 + 74) % 65537;
    insert(root, state);
  }
  std::cout << cleave_declassify(size(root.get())) << ' ' << cleave_declassify(height(root.get()))
            << '\n';
}
