#include "formats/opcode.h"

#include <string>

#include "formats/quantity.h"
#include "formats/text.h"

namespace flitlab::formats {

Expected<std::uint16_t> parse_opcode(std::string_view text) {
  std::string digits = lower_case(text);
  if (digits.starts_with("0x")) {
    digits.erase(0, 2);
  } else if (digits.ends_with('h')) {
    digits.pop_back();
  }
  const std::optional<std::uint64_t> value = parse_whole("0x" + digits);
  if (!value || *value > 0xFFFF)
    return fail({}, "expected an opcode up to FFFFh, as in 5100h or 0x5100, not '{}'", text);
  if (digits.size() == text.size())
    return fail({}, "'{0}' is ambiguous without its base; for hex, write {0}h or 0x{0}", text);
  return static_cast<std::uint16_t>(*value);
}

}  // namespace flitlab::formats
