#include "formats/intake/row.h"

#include <algorithm>

#include "formats/intake/words.h"

namespace flitlab::formats::intake {

void Row::reorder(ByteOrder order) {
  const auto reverse = [this](std::size_t begin, std::size_t end) {
    std::ranges::reverse(std::span{bytes}.subspan(begin, end - begin));
    if (!unknown.empty()) std::ranges::reverse(std::span{unknown}.subspan(begin, end - begin));
  };
  if (order == ByteOrder::kReversed) reverse(0, bytes.size());
  if (order != ByteOrder::kLittle) return;
  std::size_t begin = 0;
  for (const std::size_t end : word_ends) {
    reverse(begin, end);
    begin = end;
  }
}

void RowSink::reject_text(std::uint64_t line, std::string_view cause, std::string_view text) {
  const auto digits = std::ranges::count_if(text, [](char c) { return digit(c) <= kUnknownDigit; });
  const auto others = std::ranges::count_if(text, [](char c) { return digit(c) == kOtherCharacter; });
  if (digits >= 2 * others) gap();
  reject({line, cause, text});
}

}  // namespace flitlab::formats::intake
