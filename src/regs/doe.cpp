#include "regs/doe.h"

#include <utility>

#include "regs/cxl.h"

namespace flitlab::regs {
namespace doe {
namespace {

// The two DWORDs of a data object's header.
constexpr Field kVendorAndType{"Vendor ID and Data Object Type", 0, 24};
constexpr Field kObjectLength{"Length", 0, 18};

constexpr std::uint32_t kDiscovery = 0x00'0001;
constexpr std::uint32_t kTableAccess = 0x02'0000 | cxl::kVendor;
constexpr std::array kTypes{kDiscovery, kTableAccess};

}  // namespace
}  // namespace doe

void Doe::write(unsigned offset, std::uint32_t value, std::uint32_t mask) {
  value &= mask;
  if (offset == doe::kControl && doe::kAbort.get(value) != 0) {
    reset();
  } else if (offset == doe::kControl && doe::kGo.get(value) != 0) {
    go();
  } else if (offset == doe::kWriteMailbox && mask != 0) {
    if (written_ < request_.size()) request_[written_] = value;
    ++written_;
  } else if (offset == doe::kReadMailbox && mask != 0 && ready()) {
    ++taken_;
  }
}

void Doe::reset() {
  written_ = taken_ = 0;
  response_.clear();
  error_ = false;
}

std::uint32_t Doe::status() const { return doe::kError.of(error_ ? 1 : 0) | doe::kReady.of(ready() ? 1 : 0); }

/// An object of a wrong length or an unknown type is discarded silently (§6.30.1).
void Doe::go() {
  const std::size_t written = std::exchange(written_, 0);
  if (error_ || written < request_.size() || written != doe::kObjectLength.get(request_[1])) return;
  const std::uint64_t type = doe::kVendorAndType.get(request_[0]);
  if (type == doe::kDiscovery) discover(request_[2]);
  if (type == doe::kTableAccess) read_entry(request_[2]);
}

void Doe::discover(std::uint32_t request) {
  constexpr Field kIndex{"Index", 0, 8};
  constexpr Field kNextIndex{"Next Index", 24, 8};
  constexpr std::uint32_t kNoVendor = 0xFFFF;
  const std::uint64_t index = kIndex.get(request);
  respond(index < doe::kTypes.size() ? doe::kTypes[index] | kNextIndex.of((index + 1) % doe::kTypes.size())
                                     : kNoVendor);
}

/// Handle 0 is the table's header.
void Doe::read_entry(std::uint32_t request) {
  constexpr Field kCodeAndTable{"Request Code and Table Type", 0, 16};
  constexpr Field kHandle{"EntryHandle", 16, 16};
  if (cdat::Structures present = table_ ? table_() : cdat::Structures{}; present != shown_) {
    if (!shown_.empty()) ++sequence_;
    shown_ = std::move(present);
  }
  const std::uint64_t handle = kHandle.get(request);
  if (kCodeAndTable.get(request) != 0 || handle > shown_.size()) {
    reset();
    error_ = true;
    return;
  }
  respond(kHandle.of(handle == shown_.size() ? kHandle.max() : handle + 1),
          handle == 0 ? cdat::header(shown_, sequence_) : shown_[handle - 1]);
}

void Doe::respond(std::uint32_t first, std::span<const std::uint8_t> rest) {
  response_ = {request_[0] & doe::kVendorAndType.mask(), 0, first};
  for (; !rest.empty(); rest = rest.subspan(4)) response_.push_back(load<std::uint32_t>(rest));
  response_[1] = doe::kObjectLength.of(response_.size());
  taken_ = 0;
}

}  // namespace flitlab::regs
