// A class that owns a secret buffer is copied, moved and returned by value.
// expect: 36 72 0
#include <algorithm>
#include <cleave.h>
#include <iostream>
#include <numeric>
#include <utility>

class Buffer {
public:
  explicit Buffer(int first) : words(new int[size]) { std::iota(words, words + size, first); }
  Buffer(const Buffer &other) : words(new int[size]) { std::copy_n(other.words, size, words); }
  Buffer(Buffer &&other) noexcept : words(std::exchange(other.words, nullptr)) {}
  ~Buffer() { delete[] words; }

  Buffer doubled() const {
    Buffer result(*this);
    std::for_each(result.words, result.words + size, [](int &word) { word *= 2; });
    return result;
  }
  int sum() const { return words ? std::accumulate(words, words + size, 0) : 0; }

private:
  static constexpr int size = 8;
  int *words;
};

int main(int count, char **) {
  Buffer color(vault) first(cleave_classify(count));
  Buffer color(vault) second = first.doubled();
  Buffer color(vault) third = std::move(first);
  std::cout << cleave_declassify(third.sum()) << ' ' << cleave_declassify(second.sum()) << ' '
            << cleave_declassify(first.sum()) << '\n';
}
