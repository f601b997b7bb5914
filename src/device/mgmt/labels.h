#pragma once

#include <cstdint>

#include "device/mgmt/subject.h"
#include "wire/cci/memory_device.h"

namespace flitlab::device {

/// The Label Storage Area, whose contents are software's affair (CXL 3.1 §8.2.9.9.2.3).
class Labels {
 public:
  explicit Labels(const Subject& subject);

  void clear() { written_ = {}; }

 private:
  [[nodiscard]] Verdict check(std::uint64_t offset, std::uint64_t length) const;
  [[nodiscard]] Outcome get(const cci::GetLsa& input, const Origin& origin) const;
  Outcome set(const cci::SetLsa& input);

  std::uint64_t size_;
  Bytes written_;  // The rest reads as zero.
};

}  // namespace flitlab::device
