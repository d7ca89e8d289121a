// A library for --color. Each case returns a number that depends on its seed.
#include <algorithm>
#include <charconv>
#include <exception>
#include <format>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

long digest(std::string_view text) {
  long sum = 0;
  for (const char letter : text)
    sum = (sum * 31 + letter) % 1'000'003;
  return sum;
}

long containers(int seed) {
  std::map<std::string, int> ordered;
  std::unordered_map<std::string, int> hashed;
  std::list<int> chain;
  for (int i = 0; i < 200; i++) {
    const std::string name =
        "a name that is too long to be inline " + std::to_string(i * seed % 97);
    ordered[name] += i;
    hashed[name] += 2 * i;
    chain.push_front(i * seed % 13);
  }
  chain.sort();
  long sum = chain.back();
  for (const auto &[name, count] : ordered)
    sum += digest(name) + count + hashed.at(name);
  return sum;
}

struct Refusal : std::runtime_error {
  using runtime_error::runtime_error;
};

struct Counted {
  long &count;
  ~Counted() { count++; }
};

[[gnu::noinline]] void refuse(int depth, long &unwound) {
  const Counted counted{unwound};
  if (depth == 0)
    throw Refusal("refused at " + std::to_string(unwound));
  refuse(depth - 1, unwound);
}

long exceptions(int seed) {
  long sum = 0;
  std::exception_ptr kept;
  try {
    try {
      refuse(seed, sum);
    } catch (const std::logic_error &) {
      return -1;
    } catch (...) {
      kept = std::current_exception();
      throw;
    }
  } catch (const std::exception &error) {
    sum += digest(error.what()) + (dynamic_cast<const Refusal *>(&error) != nullptr);
  }
  try {
    std::rethrow_exception(kept);
  } catch (const Refusal &) {
    sum++;
  }
  try {
    sum += std::vector<int>(3).at(seed + 3);
  } catch (const std::out_of_range &error) {
    sum += digest(error.what());
  }
  return sum + std::uncaught_exceptions();
}

long formatting(int seed) {
  std::ostringstream out;
  out << std::hex << seed * 1000 << ' ' << seed / 7.0 << std::format(" {:>9.3f}", seed / 3.0);
  char digits[32];
  const char *end = std::to_chars(digits, digits + sizeof digits, seed / 9.0).ptr;
  double back = 0;
  std::from_chars(digits, end, back);
  int first = 0;
  std::istringstream(out.str()) >> std::hex >> first;
  return digest(out.str()) + first + (back == seed / 9.0);
}

struct alignas(256) Aligned {
  char byte = 1;
};

long statics(int seed) {
  static int attempts;
  static std::once_flag once;
  thread_local std::string own(40, 'x');
  long sum = 0;
  for (int i = 0; i < 3; i++)
    try {
      static const auto shared = attempts++ ? std::make_shared<int>(seed) : throw 1;
      std::call_once(once, [&] { sum += 100; });
      sum += *shared;
    } catch (int) {
      sum += 1000;
    }
  const auto aligned = std::make_unique<Aligned[]>(3);
  std::random_device device;
  return sum + attempts + digest(own) + reinterpret_cast<size_t>(aligned.get()) % 256 +
         (device() != device() || device() != device());
}

} // namespace

extern "C" long run_case(int which, int seed) {
  switch (which) {
  case 0:
    return containers(seed);
  case 1:
    return exceptions(seed);
  case 2:
    return formatting(seed);
  case 3:
    return statics(seed);
  case 4:
    throw Refusal("the secret is " + std::to_string(seed));
  case 5:
    return digest(std::string(static_cast<size_t>(seed) << 40, 'x'));
  default:
    return std::vector<int>().at(seed);
  }
}
