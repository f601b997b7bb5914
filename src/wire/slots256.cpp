#include "wire/slots256.h"

#include <fmt/core.h>

namespace flitlab::wire {

std::string_view class_name(Direction way, std::size_t type) {
  if (type != kBackInvalidate) return name(channel_of(way, type));
  return way == Direction::kDown ? "M2S BIRsp" : "S2M BISnp";
}

std::string describe_format(SlotKind kind, unsigned format) {
  constexpr std::array kKinds{"G", "H", "HS"};
  std::string text = fmt::format("{}{}: ", kKinds[raw(kind)], format);
  const SlotFormat256& row = kSlotFormats256.at(format);
  const auto places = row.places(kind);
  if (places.empty())
    return text + (format == kControlFormat && kind != SlotKind::kG ? "LLCTRL" : "reserved");

  const Direction way = row.travels(Direction::kDown) ? Direction::kDown : Direction::kUp;
  for (std::size_t i = 0; i < places.size();) {
    const auto count = std::ranges::count(places, places[i].type, &SlotFormat256::Place::type);
    if (i > 0) text += " + ";
    if (count > 1) text += fmt::format("{} ", count);
    text += class_name(way, places[i].type);
    i += static_cast<std::size_t>(count);
  }
  return text;
}

}  // namespace flitlab::wire
