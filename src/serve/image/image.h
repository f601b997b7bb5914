#pragma once

#include <filesystem>

#include "base/error.h"

namespace flitlab::serve {

struct GuestImage {
  std::filesystem::path kernel;
  std::filesystem::path initramfs;
};

/// The image in the user's cache, $XDG_CACHE_HOME/flitlab or ~/.cache/flitlab. If it is not there, it is
/// built from Debian's packages first, with progress on standard error.
Expected<GuestImage> guest_image();

}  // namespace flitlab::serve
