// Threads share a colored container under the host's mutex, and a colored atomic without one.
// expect: 400 19800 400
#include <atomic>
#include <cleave.h>
#include <iostream>
#include <mutex>
#include <numeric>
#include <thread>
#include <vector>

static std::mutex mutex;
static std::vector<int> color(vault) bids;
static std::atomic<int> color(vault) placed;

int main() {
  std::vector<std::thread> bidders;
  for (int i = 0; i < 4; i++)
    bidders.emplace_back([] {
      for (int bid = 0; bid < 100; bid++) {
        placed++;
        const std::lock_guard lock(mutex);
        bids.push_back(bid);
      }
    });
  for (std::thread &bidder : bidders)
    bidder.join();
  std::cout << cleave_declassify(bids.size()) << ' '
            << cleave_declassify(std::accumulate(bids.begin(), bids.end(), 0)) << ' '
            << cleave_declassify(placed.load()) << '\n';
}
