#include "device/mgmt/labels.h"

#include <algorithm>
#include <cstddef>

namespace flitlab::device {

Labels::Labels(const Subject& subject) : size_{subject.config.label_storage} {
  subject.serve_media<cci::GetLsa>(
      cci::kGetLsa, [this](const auto& input, const Origin& origin) { return get(input, origin); });
  subject.serve_media<cci::SetLsa>(cci::kSetLsa,
                                   [this](const auto& input, const Origin&) { return set(input); });
}

Verdict Labels::check(std::uint64_t offset, std::uint64_t length) const {
  if (offset + length <= size_) return {};
  return refuse(Code::kInvalidInput, "{} bytes from offset {} run past the {} of the label storage area",
                length, offset, size_);
}

Outcome Labels::get(const cci::GetLsa& input, const Origin& origin) const {
  if (const Verdict inside = check(input.offset, input.length); !inside)
    return tl::unexpected{inside.error()};
  if (input.length > origin.room)
    return refuse(Code::kInvalidInput, "it asks for {} bytes, and {} fit in the response", input.length,
                  origin.room);
  Bytes data(input.length);
  for (std::size_t i = 0; i < data.size() && input.offset + i < written_.size(); ++i)
    data[i] = written_[input.offset + i];
  return data;
}

Outcome Labels::set(const cci::SetLsa& input) {
  return check(input.offset, input.data.size()).map([&] {
    written_.resize(std::max(written_.size(), input.offset + input.data.size()));
    std::ranges::copy(input.data, written_.begin() + input.offset);
    return Bytes{};
  });
}

}  // namespace flitlab::device
