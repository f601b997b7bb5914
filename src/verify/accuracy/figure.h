#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace flitlab::accuracy {

/// A value, a range, or without `low` an upper limit.
struct Published {
  std::optional<double> low;
  double high = 0;
};
constexpr Published exactly(double value) { return {value, value}; }
constexpr Published at_most(double value) { return {std::nullopt, value}; }

/// What an agreement is worth.
enum class Basis : std::uint8_t {
  kPredicted,  ///< No parameter was chosen by looking at it.
  kFitted,
  kGiven,  ///< It is a constant of the model.
};

enum class Verdict : std::uint8_t { kOk, kNoTarget, kNotModelled, kKnownMiss, kFailed };

/// Shares of the published figure by which ours may differ.
inline constexpr double kExact = 0.0001;
inline constexpr double kTight = 0.01;  ///< For the limits of a link, and for what is fitted.
inline constexpr double kLoose = 0.1;

struct Figure {
  std::string name;
  std::string_view unit;
  Published theirs;
  std::optional<double> ours;  ///< None: not modelled.
  std::optional<double> tolerance = kTight;
  Basis basis = Basis::kPredicted;
  std::string_view miss;  ///< Why it is known to lie outside its tolerance.

  /// As a share of the nearest published value.
  [[nodiscard]] std::optional<double> error() const;
  [[nodiscard]] Verdict verdict() const;
};

struct Section {
  std::string_view title;
  std::string_view source;
  std::vector<Figure> figures;
};
using Sections = std::vector<Section>;

std::size_t count(const Sections& sections, Verdict verdict);

}  // namespace flitlab::accuracy
