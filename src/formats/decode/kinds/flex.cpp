#include "formats/decode/kinds/flex.h"

#include <array>

#include "formats/decode/record.h"
#include "wire/ordered_set.h"

namespace flitlab::formats::decode {

void add_flex(Node& fields, std::string_view field, std::uint32_t bits) {
  Node& list = fields.list(field);
  for (const wire::flex::Bit& bit : wire::flex::kBits) {
    if ((bits & bit.mask) != 0) list.text({}, bit.name);
  }
}

std::string flex_titles(std::uint32_t bits) {
  using namespace wire::flex;
  constexpr auto kTitles = std::to_array<Named>({{kPcie, "PCIe"},
                                                 {kIo, "CXL.io"},
                                                 {kMem, "CXL.mem"},
                                                 {kCache, "CXL.cache"},
                                                 {kVh, "VH"},
                                                 {kMld, "MLD"},
                                                 {kSyncBypass, "sync header bypass"},
                                                 {kLatencyOptimized, "latency-optimized flits"},
                                                 {kPbr, "PBR flits"}});
  std::string text;
  for (const auto& [mask, title] : kTitles) {
    if ((bits & mask) != 0) text.append(text.empty() ? "" : ", ").append(title);
  }
  return text.empty() ? "nothing" : text;
}

}  // namespace flitlab::formats::decode
