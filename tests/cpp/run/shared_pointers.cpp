// Shared and weak pointers count inside, while the host has its own of the same type.
// expect: 2 43 0 1 1 2
#include <cleave.h>
#include <iostream>
#include <memory>

static int color(vault) closed;

struct Session {
  int key;
  ~Session() { closed++; }
};

int main(int count, char **) {
  std::shared_ptr<Session> color(vault) first = std::make_shared<Session>(42);
  std::weak_ptr<Session> color(vault) watcher = first;
  {
    const auto second = first;
    second->key += cleave_classify(count);
    std::cout << cleave_declassify(first.use_count()) << ' ';
  }
  std::cout << cleave_declassify(watcher.lock()->key) << ' ' << cleave_declassify(closed) << ' ';
  first.reset();
  std::cout << cleave_declassify(closed) << ' ' << cleave_declassify(watcher.expired()) << ' ';

  std::shared_ptr<int> color(vault) inside = std::make_shared<int>(1);
  const auto outside = std::make_shared<int>(count);
  std::cout << cleave_declassify(*inside) + *outside << '\n';
}
