// libstdc++'s would run `cpuid` and open files. Whatever its token, this has the enclave's bytes.
#include <limits>
#include <random>

extern "C" void cleave_enclave_random(void *bytes, size_t size);

void std::random_device::_M_init(const std::string &) {}

void std::random_device::_M_init(const char *, size_t) {}

void std::random_device::_M_fini() {}

auto std::random_device::_M_getval() -> result_type {
  result_type number;
  cleave_enclave_random(&number, sizeof number);
  return number;
}

double std::random_device::_M_getentropy() const noexcept {
  return std::numeric_limits<result_type>::digits;
}
