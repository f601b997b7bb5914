#include "fuzz/checks.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  flitlab::fuzz::check_mctp({data, size});
  return 0;
}
