#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "host/guest/address_map.h"

/// As much of the ACPI Machine Language (ACPI 6.5 §20.2) and of resource descriptors (§6.4) as our SSDT
/// needs. Names have four characters.
namespace flitlab::serve::aml {

Bytes join(std::initializer_list<Bytes> parts);
/// `value` as a little-endian field of `bytes` bytes.
Bytes field(std::uint64_t value, unsigned bytes);
Bytes characters(std::string_view text);

Bytes integer(std::uint64_t value);
Bytes string(std::string_view text);
Bytes package(std::initializer_list<Bytes> elements);
Bytes argument(unsigned index);

Bytes name(std::string_view name, const Bytes& value);
Bytes system_bus(const Bytes& body);
Bytes device(std::string_view name, const Bytes& body);
Bytes method(std::string_view name, unsigned arguments, const Bytes& body);
/// An operation region in memory, and a field for each of its DWORDs in turn.
Bytes dwords_at(std::string_view region, std::uint64_t address, std::span<const std::string> fields);
Bytes store(const Bytes& value, std::string_view target);
Bytes give_back(const Bytes& value);

Bytes resources(std::initializer_list<Bytes> descriptors);
Bytes bus_window(unsigned buses);
Bytes memory_window(host::Range range, bool prefetchable);
/// Below 4 GiB.
Bytes fixed_memory(host::Range range);

}  // namespace flitlab::serve::aml
