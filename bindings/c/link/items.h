#pragma once

#include <array>
#include <cstdint>

#include "base/error.h"
#include "flitlab/link.h"
#include "link/external/item.h"

namespace flitlab::capi {

/// An item as C has it.
struct PlainItem {
  flitlab_item fields{};
  std::array<std::uint8_t, FLITLAB_MAX_ITEM_BYTES> bytes{};
};

PlainItem to_plain(const external::Item& item);
/// Of a kind that a caller may send.
Expected<external::Item> from_plain(const PlainItem& plain);

}  // namespace flitlab::capi
