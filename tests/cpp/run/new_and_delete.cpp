// What a colored pointer is given by `new` is on the enclave's heap.
// hidden: 0d14294c7dbc0964cd44c95cfdac69340df4e9ecfd1c4984
#include <cleave.h>
#include <cstdint>
#include <iostream>
#include <new>

struct alignas(128) Node {
  int value;
  Node *next;
};

static unsigned char *color(vault) key;
static Node *color(vault) head;

int main(int count, char **) {
  const int step = 6 + cleave_classify(count);
  key = new unsigned char[24];
  for (int i = 0; i < 24; i++) {
    key[i] = static_cast<unsigned char>(i * i * step + 13);
    head = new Node{key[i], head};
  }
  int sum = 0;
  while (head) {
    sum += head->value + reinterpret_cast<std::uintptr_t>(head) % alignof(Node);
    Node *const used = head;
    head = head->next;
    delete used;
  }
  std::cout << cleave_declassify(sum) << std::endl;
  std::cin.get();
  delete[] key;
}
