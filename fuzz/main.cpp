#include "fuzz/checks.h"
#include "fuzz/readers.h"

// Each program is this file, with FLITLAB_CHECK set to its check.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  flitlab::fuzz::FLITLAB_CHECK({data, size});
  return 0;
}
