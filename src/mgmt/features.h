#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "mgmt/cci.h"
#include "mgmt/pinned.h"

namespace flitlab::mgmt {

/// A setting of fixed size, in version 1 of its format. Any reset restores its initial value.
struct Feature {
  wire::Uuid id{};
  Bytes initial;
  unsigned effects = 0;  ///< Among those of Set Feature's row.
  /// Puts a whole new value into effect, or refuses it. Empty if the feature cannot be changed.
  std::function<Verdict(const Bytes&)> apply;
};

/// Command set 05h (CXL 3.1 §8.2.9.6).
class Features : Pinned {
 public:
  explicit Features(Cci& cci);

  void add(Feature feature);
  void reset();

 private:
  struct Setting {
    Feature feature;
    Bytes current;
  };
  struct Transfer {
    wire::Uuid id{};
    Bytes data;
    std::size_t last_part = 0;  // Where it began.
  };

  Setting* find(const wire::Uuid& id);
  [[nodiscard]] Outcome list(cci::GetSupportedFeatures input, const Origin& origin) const;
  Outcome get(const cci::GetFeature& input, const Origin& origin);
  Outcome set(const cci::SetFeature& input, const Origin& origin);
  [[nodiscard]] Verdict check_stage(cci::TransferAction action, const Setting& setting) const;
  Verdict take_part(cci::TransferAction action, const cci::SetFeature& input, Setting& setting);

  std::vector<Setting> settings_;
  std::optional<Transfer> transfer_;
};

}  // namespace flitlab::mgmt
