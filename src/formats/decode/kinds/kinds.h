#pragma once

#include <cstddef>
#include <memory>

#include "formats/decode/decoder.h"

// For each kind: its decoder, the size of the packet that some bytes begin (0 if more are needed to tell),
// and whether a packet has a CRC that holds.

namespace flitlab::formats::decode {

/// A 68B flit with its protocol ID.
inline constexpr std::size_t kFramedFlitBytes = 68;

std::unique_ptr<Decoder> make_ordered_set_decoder(const Context& context);
std::unique_ptr<Decoder> make_flit68_decoder(const Context& context);
std::unique_ptr<Decoder> make_flit256_decoder(const Context& context);

std::unique_ptr<Decoder> make_almp_decoder(const Context& context);
std::size_t almp_size(ByteView start, bool flit_mode);

std::unique_ptr<Decoder> make_tlp_decoder(const Context& context);
std::size_t tlp_size(ByteView start, bool flit_mode);
bool tlp_sound(ByteView packet);

std::unique_ptr<Decoder> make_dllp_decoder(const Context& context);
std::size_t dllp_size(ByteView start, bool flit_mode);
bool dllp_sound(ByteView packet);

std::unique_ptr<Decoder> make_mctp_decoder(const Context& context);
std::size_t mctp_size(ByteView start, bool flit_mode);
bool mctp_sound(ByteView packet);

std::unique_ptr<Decoder> make_cci_decoder(const Context& context);
std::size_t cci_size(ByteView start, bool flit_mode);

}  // namespace flitlab::formats::decode
