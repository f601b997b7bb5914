#include "wire/scrambler.h"

#include <gtest/gtest.h>

#include "support/vectors.h"

namespace flitlab::wire {
namespace {

template <typename Scrambler>
std::string scramble(Scrambler scrambler, std::string_view hex, std::uint64_t skip = 0) {
  for (; skip > 0; --skip) scrambler.next();
  std::vector<std::uint8_t> bytes = testing::from_hex(hex);
  for (std::uint8_t& byte : bytes) byte ^= scrambler.next();
  return testing::to_hex(bytes);
}

TEST(Scrambler, TurnsZerosIntoThePublishedSequence) {
  EXPECT_EQ(scramble(scrambler_8b10b(), "00000000"), "ff17c014");
  EXPECT_EQ(scramble(scrambler_128b130b(0), "00000000"), "6cbd9498");
  EXPECT_EQ(scramble(scrambler_128b130b(8), "00000000"), "6cbd9498");
}

TEST(Scrambler, MatchesTheSharedVectors) {
  LOAD_SHARED_VECTORS(file, "link.json");
  const auto check = [](auto scrambler, const nlohmann::json& vector) {
    EXPECT_EQ(scramble(scrambler, vector.at("data").get<std::string>(), testing::number(vector.at("skip"))),
              vector.at("scrambled").get<std::string>());
  };
  for (const auto& vector : file.at("vectors").at("scrambler_8b10b")) check(scrambler_8b10b(), vector);
  for (const auto& vector : file.at("vectors").at("scrambler_128b130b")) {
    check(scrambler_128b130b(vector.at("lane").get<unsigned>()), vector);
  }
}

}  // namespace
}  // namespace flitlab::wire
