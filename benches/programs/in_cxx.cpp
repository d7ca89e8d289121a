// calls.c again in C++, and kernels that use its standard library inside an enclave.
#include "worker.h"

#include <algorithm>
#include <bit>
#include <cleave.h>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace {

constexpr int items = 4096;

class Counter {
public:
  void add(uint64_t amount) { total += cleave_classify(amount); }
  [[nodiscard]] uint64_t read() const { return cleave_declassify(total); }

private:
  uint64_t total = 0;
};

// In host memory, or the enclave could work out each argument itself and run ahead of the host.
uint64_t amount;

uint64_t calls(bool waits, uint64_t count) {
  Counter color(vault) counter;
  uint64_t expected = 0;
  if (waits) {
    for (uint64_t i = 0; i < count; i++) {
      expected += amount;
      counter.add(amount);
      amount = counter.read() % 8 + 1;
    }
  } else {
    for (uint64_t i = 0; i < count; i++) {
      expected += amount = i;
      counter.add(amount);
    }
  }
  if (counter.read() != expected)
    fail("a call was lost");
  return 0;
}

uint64_t color(vault) seed = 1;

uint64_t sort(uint64_t state) {
  std::vector<uint64_t> numbers(items);
  std::ranges::generate(numbers, [&] { return state = next_random(state); });
  std::ranges::sort(numbers);
  return numbers[items / 2];
}

uint64_t words(uint64_t state) {
  std::map<std::string, uint64_t> counts;
  for (int i = 0; i < items; i++) {
    state = next_random(state);
    counts["a word that is too long for its string " + std::to_string(state >> 54)]++;
  }
  for (const auto &[word, count] : counts)
    state += word.size() * count;
  return state;
}

uint64_t hash(uint64_t state) {
  std::unordered_map<uint64_t, uint64_t> sums;
  for (int i = 0; i < items; i++) {
    state = next_random(state);
    sums[state >> 53] += state;
  }
  return state + sums.size() + sums[7];
}

struct Step {
  virtual ~Step() = default;
  [[nodiscard]] virtual uint64_t apply(uint64_t value) const = 0;
};

template <int Bits> struct Rotate final : Step {
  [[nodiscard]] uint64_t apply(uint64_t value) const override {
    return std::rotl(value, Bits) + Bits;
  }
};

uint64_t dispatch(uint64_t state) {
  std::vector<std::unique_ptr<Step>> steps;
  for (int i = 0; i < 256; i++)
    if ((state = next_random(state)) >> 63)
      steps.push_back(std::make_unique<Rotate<7>>());
    else
      steps.push_back(std::make_unique<Rotate<29>>());
  for (int round = 0; round < 64; round++)
    for (const auto &step : steps)
      state = step->apply(state);
  return state;
}

uint64_t repeat(uint64_t (*kernel)(uint64_t), uint64_t count) {
  for (uint64_t left = cleave_classify(count); left > 0; left--)
    seed = kernel(seed);
  return cleave_declassify(seed);
}

} // namespace

static uint64_t run_case(const char *text, uint64_t count) {
  const std::string_view name = text;
  if (name == "reply" || name == "batched")
    return calls(name == "reply", count);
  if (name == "sort")
    return repeat(sort, count);
  if (name == "words")
    return repeat(words, count);
  if (name == "hash")
    return repeat(hash, count);
  if (name == "dispatch")
    return repeat(dispatch, count);
  fail("unknown case");
}

int main() { return serve(nullptr); }
