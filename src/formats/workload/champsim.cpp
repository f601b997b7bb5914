#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "formats/workload/records.h"

namespace flitlab::formats::workload {
namespace {

/// Of ChampSim's `input_instr` and `cloudsuite_instr`. An address has 8 bytes, the lowest first.
struct Layout {
  std::size_t size;
  std::size_t stores_at;
  std::size_t stores;
  std::size_t loads_at;
  std::size_t loads;
};
constexpr Layout kStandard{64, 16, 2, 32, 4};
constexpr Layout kWide{96, 24, 4, 56, 4};
constexpr std::size_t kBranchFlagsAt = 8;

void add_touches(std::span<const char> addresses, bool write, Record& record) {
  for (; !addresses.empty(); addresses = addresses.subspan(8)) {
    std::uint64_t address = 0;
    for (std::size_t byte = 8; byte-- > 0;)
      address = address << 8U | static_cast<unsigned char>(addresses[byte]);
    if (address != 0) record.touches.push_back({address, write});
  }
}

}  // namespace

Records champsim_records(intake::Lines::Read read, const std::string& name, Format format) {
  const Layout layout = format == Format::kChampSim ? kStandard : kWide;
  const std::string hint = fmt::format(R"(if it is ChampSim's, try trace_format = "{}")",
                                       format == Format::kChampSim ? "champsim-cloudsuite" : "champsim");
  return {format,
          [read = std::move(read), name, layout, hint,
           number = std::uint64_t{0}](Record& record) mutable -> Expected<bool> {
            std::array<char, kWide.size> room{};
            const std::span bytes = std::span{room}.first(layout.size);
            const Expected<std::size_t> size = read(bytes);
            if (!size) return tl::unexpected{size.error()};
            if (*size == 0) return false;
            ++number;
            if (*size < layout.size) {
              return fail(name,
                          "record {} has only {} of its {} bytes: the file is cut short, or in another "
                          "format; {}",
                          number, *size, layout.size, hint);
            }
            if (std::ranges::any_of(bytes.subspan(kBranchFlagsAt, 2),
                                    [](char flag) { return flag != 0 && flag != 1; })) {
              return fail(name,
                          "record {} has a branch flag that is neither 0 nor 1, so the file is in another "
                          "format; {}",
                          number, hint);
            }
            record.instructions = 1;
            add_touches(bytes.subspan(layout.loads_at, 8 * layout.loads), /*write=*/false, record);
            add_touches(bytes.subspan(layout.stores_at, 8 * layout.stores), /*write=*/true, record);
            return true;
          }};
}

}  // namespace flitlab::formats::workload
