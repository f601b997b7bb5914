#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"

namespace flitlab::formats::decode {

/// What the bytes do not say, spelled as on the command line (docs/decode.md). Empty text is the default.
struct Settings {
  std::string direction;   ///< "down" or "up". CXL.cachemem flits need it.
  std::string layout;      ///< Of 256B flits: "standard", "lopt" or "pcie".
  bool flit_mode = false;  ///< TLPs and DLLPs have the layout of Flit Mode.
  bool io_only = false;    ///< The link did not enable CXL.cache or CXL.mem.
};

/// The document that `flitlab decode KIND --json` prints. `bytes` are one record in wire order: for "flit68"
/// and "flit256" any number of flits, and for "config" a function's configuration space. A bad record is in
/// the document. An Error is an unknown kind or setting, or no input.
Expected<std::string> bytes_to_json(std::string_view kind, std::span<const std::uint8_t> bytes,
                                    const Settings& settings = {});

/// The same for the contents of a file that the command reads.
Expected<std::string> text_to_json(std::string_view kind, std::string_view text,
                                   const Settings& settings = {});

}  // namespace flitlab::formats::decode
