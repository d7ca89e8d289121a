// Colored members follow their objects through the program's own containers of bytes.
#include <cleave.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <vector>

struct Account {
  int id;
  int color(bank) balance;
};

struct Box {
  template <class T> void put(T value) { new (bytes) T(value); }
  template <class T> T &get() { return *std::launder(reinterpret_cast<T *>(bytes)); }
  alignas(8) unsigned char bytes[32];
};

struct Buffer {
  void *data;
  size_t size;
};

// The two reach the buffer by routes that have nothing in common.
static Buffer *forWriting, *forGrowing;

static void grow() {
  void *larger = std::malloc(forGrowing->size * 2);
  std::memcpy(larger, forGrowing->data, forGrowing->size);
  std::free(forGrowing->data);
  forGrowing->data = larger;
}

int main() {
  Box box;
  box.put(Account{1, 2});
  std::vector<Box> boxes;
  for (int turn = 0; turn < 5; ++turn) {
    box.get<Account>().balance++;
    boxes.push_back(box);
  }
  std::printf("%d\n", cleave_declassify(boxes[1].get<Account>().balance));

  forWriting = forGrowing = new Buffer{std::malloc(sizeof(Account)), sizeof(Account)};
  new (forWriting->data) Account{1, 7};
  grow();
  std::printf("%d\n", cleave_declassify(static_cast<Account *>(forWriting->data)->balance));
}
