// What holds for a Flit Mode TLP of any Type, reserved ones included.

#include <zlib.h>

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "wire/flit_tlp.h"
#include "wire/flit_tlp_fields.h"

namespace flitlab::wire {
namespace {

enum Credit : std::uint8_t { kP, kNp, kCpl, kNone };  // As FcType.

struct Types {
  std::uint8_t last;  // Each row begins where the one before ends.
  Credit credit;
  bool data;
  std::uint8_t base_dwords;
};

/// PCIe 6.2 Table 2-5.
constexpr auto kTypes = std::to_array<Types>({
    {0, kNone, false, 1},  {5, kNp, false, 3},     {7, kCpl, true, 4},     {9, kP, false, 3},
    {15, kCpl, false, 3},  {21, kNp, true, 5},     {23, kNp, true, 7},     {25, kCpl, false, 7},
    {27, kCpl, true, 7},   {29, kNp, false, 3},    {31, kNp, false, 6},    {39, kNp, false, 4},
    {43, kCpl, false, 4},  {45, kP, false, 4},     {47, kP, false, 5},     {55, kP, false, 4},
    {61, kNp, false, 4},   {63, kNp, false, 5},    {64, kP, true, 3},      {65, kP, true, 6},
    {66, kNp, true, 3},    {67, kP, true, 6},      {71, kNp, true, 3},     {75, kCpl, true, 3},
    {78, kNp, true, 3},    {79, kP, false, 4},     {85, kNp, true, 6},     {87, kNp, true, 7},
    {89, kP, true, 3},     {90, kP, true, 4},      {91, kNp, true, 3},     {93, kP, true, 4},
    {95, kP, true, 5},     {107, kP, true, 4},     {111, kNp, true, 4},    {119, kP, true, 4},
    {127, kNp, true, 4},   {143, kNone, false, 1}, {147, kP, false, 4},    {151, kP, false, 5},
    {155, kP, false, 6},   {159, kP, false, 7},    {167, kNp, false, 5},   {169, kP, false, 6},
    {171, kP, false, 7},   {173, kCpl, false, 5},  {175, kCpl, false, 6},  {191, kP, true, 5},
    {199, kNp, false, 6},  {201, kNp, false, 7},   {203, kCpl, true, 5},   {205, kCpl, true, 6},
    {207, kP, true, 7},    {223, kP, true, 6},     {225, kNone, false, 4}, {227, kNone, false, 6},
    {229, kNone, true, 4}, {231, kNone, true, 6},  {239, kNp, false, 7},   {241, kNp, true, 4},
    {243, kNp, true, 5},   {245, kNp, true, 6},    {247, kNp, true, 7},    {255, kP, true, 7},
});
static_assert(std::ranges::is_sorted(kTypes, {}, &Types::last));

constexpr std::array<unsigned, 8> kTrailerDwords{0, 1, 1, 2, 2, 3, 4, 5};  // By TS.
constexpr std::array<unsigned, 4> kOhcEDwords{0, 1, 2, 4};

}  // namespace

TlpExtent flit_tlp_extent(std::span<const std::uint8_t> first) {
  const std::uint32_t dword = __builtin_bswap32(load<std::uint32_t>(first));
  const Types& row = *std::ranges::lower_bound(kTypes, first[0], {}, &Types::last);
  if (row.base_dwords == 1) return {.nop = first[0] == 0, .prefix = first[0] != 0, .bytes = 4};

  const auto get = [dword](const Field& field) { return field.get(dword); };
  const std::size_t length = get(flit_tlp::kLength) == 0 ? 1024 : get(flit_tlp::kLength);
  const std::size_t data = row.data ? length : 0;
  const std::size_t ohc =
      get(flit_tlp::kOhcA) + get(flit_tlp::kOhcB) + get(flit_tlp::kOhcC) + kOhcEDwords[get(flit_tlp::kOhcE)];
  return {.fc_type = row.credit == kNone ? std::nullopt : std::optional{static_cast<FcType>(row.credit)},
          .data_bytes = 4 * data,
          .bytes = 4 * (row.base_dwords + ohc + data + kTrailerDwords[get(flit_tlp::kTs)])};
}

std::uint32_t flit_tlp::ecrc(std::span<const std::uint8_t> bytes) {
  // Type[0] and EP may change on the way, and count as ones.
  std::array<std::uint8_t, 8> start{};
  std::ranges::copy(bytes.first<8>(), start.begin());
  start[0] |= 0x01U;
  start[6] |= 0x80U;
  const auto rest = bytes.subspan(start.size());
  return static_cast<std::uint32_t>(
      crc32_z(crc32_z(0, start.data(), start.size()), rest.data(), rest.size()));
}

}  // namespace flitlab::wire
