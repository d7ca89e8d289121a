// One instantiation serves the host and two enclaves.
// expect: 2 21 301
#include <cleave.h>
#include <concepts>
#include <iostream>

template <std::integral T, int Size> class Window {
public:
  void add(T value) { values[next++ % Size] = value; }
  T largest() const {
    T best = values[0];
    for (const T value : values)
      best = value > best ? value : best;
    return best;
  }

private:
  T values[Size] = {};
  unsigned next = 0;
};

template <class Sink, class... Values> void add_all(Sink &sink, Values... values) {
  (sink.add(values), ...);
}

static Window<int, 2> color(red) reds;
static Window<int, 2> color(blue) blues;

int main(int count, char **) {
  Window<int, 2> open;
  add_all(open, 9, count, 2);
  add_all(reds, 90, 20 + cleave_classify(count), 3);
  add_all(blues, 900, 4, 300 + cleave_classify(count));
  std::cout << open.largest() << ' ' << cleave_declassify(reds.largest()) << ' '
            << cleave_declassify(blues.largest()) << '\n';
}
