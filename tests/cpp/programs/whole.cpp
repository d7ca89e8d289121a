// Uses the parts of the library that need constructors, the system, or other threads.
#include <chrono>
#include <condition_variable>
#include <future>
#include <iomanip>
#include <iostream>
#include <latch>
#include <locale>
#include <print>
#include <regex>
#include <string>
#include <thread>
#include <vector>

struct Noisy {
  std::string name;
  explicit Noisy(std::string given) : name(std::move(given)) { std::cout << "+" << name << '\n'; }
  ~Noisy() { std::cout << "-" << name << '\n'; }
};

Noisy global("global");

int slow_constant() {
  static int runs;
  static const int value = [] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return ++runs;
  }();
  return value;
}

void threads() {
  std::latch started(3);
  std::vector<std::future<int>> results;
  for (int i = 0; i < 3; i++)
    results.push_back(std::async(std::launch::async, [&, i] {
      started.arrive_and_wait();
      return i == 2 ? throw std::domain_error("from a thread") : slow_constant();
    }));
  for (auto &result : results)
    try {
      std::cout << result.get() << '\n';
    } catch (const std::domain_error &error) {
      std::cout << error.what() << '\n';
    }
  std::jthread([] { thread_local Noisy own("thread"); }).join();

  std::once_flag once;
  for (int i = 0; i < 3; i++)
    try {
      std::call_once(once, [i] { std::cout << (i == 0 ? throw i : i) << '\n'; });
    } catch (int) {
      std::cout << "once more\n";
    }

  std::mutex mutex;
  std::unique_lock lock(mutex);
  const auto status = std::condition_variable().wait_for(lock, std::chrono::milliseconds(1));
  std::cout << std::boolalpha << (status == std::cv_status::timeout) << '\n';
}

int main(int count, char **) {
  std::string word;
  double number = 0;
  std::cin >> word >> number;
  std::cout << std::setw(12) << std::toupper(word[0], std::locale()) << std::fixed << number
            << '\n';
  std::println("{}", std::regex_replace(word, std::regex("[[:digit:]]+"), "#"));
  threads();
  try {
    std::cout << std::string(static_cast<size_t>(count) << 50, 'x').c_str();
  } catch (const std::bad_alloc &error) {
    std::cout << error.what() << '\n';
  }
  try {
    std::locale unknown("no such locale");
  } catch (const std::runtime_error &) {
    std::cout << "no locale\n";
  }
  if (count > 1)
    throw std::runtime_error("the secret is " + word);
}
