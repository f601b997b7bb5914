#include "serve/guest/aml.h"

namespace flitlab::serve::aml {
namespace {

constexpr std::uint8_t kExtendedOp = 0x5B;
constexpr std::uint8_t kFixedProducer = 0x0C;  // Both ends of the window are fixed.

/// `body` after its PkgLength, which counts itself (§20.2.4).
Bytes with_length(const Bytes& body) {
  if (body.size() + 1 < 0x40) return join({field(body.size() + 1, 1), body});
  unsigned more = 1;
  while (body.size() + 1 + more >= std::size_t{0x10} << 8 * more) ++more;
  const std::size_t length = body.size() + 1 + more;
  return join({field(more << 6U | (length & 0xFU), 1), field(length >> 4U, more), body});
}

/// A Word or QWord Address Space Descriptor (§6.4.3.5), whose numbers have `width` bytes.
Bytes address_space(std::uint8_t tag, unsigned width, std::uint8_t type, std::uint8_t flags,
                    host::Range range) {
  return join({{tag},
               field(3 + 5 * width, 2),
               {type, kFixedProducer, flags},
               field(0, width),  // Granularity.
               field(range.base, width),
               field(range.last(), width),
               field(0, width),  // Translation.
               field(range.size, width)});
}

}  // namespace

Bytes join(std::initializer_list<Bytes> parts) {
  Bytes whole;
  for (const Bytes& part : parts) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

Bytes field(std::uint64_t value, unsigned bytes) {
  Bytes little(sizeof value);
  flitlab::store(little, value);
  little.resize(bytes);
  return little;
}

Bytes characters(std::string_view text) { return {text.begin(), text.end()}; }

Bytes integer(std::uint64_t value) {
  return value >> 32U == 0 ? join({{0x0C}, field(value, 4)}) : join({{0x0E}, field(value, 8)});
}

Bytes string(std::string_view text) { return join({{0x0D}, characters(text), {0x00}}); }

Bytes package(std::initializer_list<Bytes> elements) {
  return join({{0x12}, with_length(join({field(elements.size(), 1), join(elements)}))});
}

Bytes argument(unsigned index) { return field(0x68 + index, 1); }

Bytes name(std::string_view name, const Bytes& value) { return join({{0x08}, characters(name), value}); }

Bytes system_bus(const Bytes& body) {
  return join({{0x10}, with_length(join({characters("\\_SB_"), body}))});
}

Bytes device(std::string_view name, const Bytes& body) {
  return join({{kExtendedOp, 0x82}, with_length(join({characters(name), body}))});
}

Bytes method(std::string_view name, unsigned arguments, const Bytes& body) {
  return join({{0x14}, with_length(join({characters(name), field(arguments, 1), body}))});
}

Bytes dwords_at(std::string_view region, std::uint64_t address, std::span<const std::string> fields) {
  constexpr std::uint8_t kSystemMemory = 0;
  constexpr std::uint8_t kDwordAccess = 3;
  Bytes list = join({characters(region), {kDwordAccess}});
  for (const std::string& named : fields) list = join({list, characters(named), {32}});
  return join({{kExtendedOp, 0x80},
               characters(region),
               {kSystemMemory},
               integer(address),
               integer(4 * fields.size()),
               {kExtendedOp, 0x81},
               with_length(list)});
}

Bytes store(const Bytes& value, std::string_view target) { return join({{0x70}, value, characters(target)}); }

Bytes give_back(const Bytes& value) { return join({{0xA4}, value}); }

Bytes resources(std::initializer_list<Bytes> descriptors) {
  const Bytes list = join({join(descriptors), {0x79, 0x00}});  // The End Tag.
  return join({{0x11}, with_length(join({integer(list.size()), list}))});
}

Bytes bus_window(unsigned buses) { return address_space(0x88, 2, /*type=*/2, /*flags=*/0, {0, buses}); }

Bytes memory_window(host::Range range, bool prefetchable) {
  return address_space(0x8A, 8, /*type=*/0, prefetchable ? 0x07 : 0x01, range);  // Both are writable.
}

Bytes fixed_memory(host::Range range) {
  return join({{0x86, 0x09, 0x00, /*writable*/ 0x01}, field(range.base, 4), field(range.size, 4)});
}

}  // namespace flitlab::serve::aml
