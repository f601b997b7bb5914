#include "wire/protocol_id.h"

#include <gtest/gtest.h>

#include "support/vectors.h"

namespace flitlab::wire {
namespace {

using Action = ProtocolIdVerdict::Action;

TEST(ProtocolId, IsJudgedByTable63) {
  EXPECT_EQ(judge({0x55, 0x55}, true).action, Action::kAccept);
  EXPECT_EQ(judge({0x00, 0xCC}, false).action, Action::kAcceptCorrectable);
  EXPECT_EQ(judge({0x00, 0xCC}, false).protocol, Protocol::kAlmp);
  EXPECT_EQ(judge({0x87, 0x00}, false).action, Action::kDropUnexpected);
  EXPECT_EQ(judge({0x55, 0x87}, true).action, Action::kDropUncorrectable);
  EXPECT_EQ(judge({0x54, 0x54}, true).action, Action::kDropUncorrectable);
}

TEST(ProtocolId, MatchesTheSharedVectors) {
  LOAD_SHARED_VECTORS(file, "link.json");
  constexpr std::array kNames{"accept", "accept_correctable", "drop_unexpected", "drop_uncorrectable"};
  for (const auto& vector : file.at("vectors").at("protocol_id_68b")) {
    const auto id = testing::from_hex(vector.at("id").get<std::string>());
    EXPECT_EQ(kNames[raw(judge({id[0], id[1]}, vector.at("cachemem_enabled")).action)], vector.at("action"));
  }
}

}  // namespace
}  // namespace flitlab::wire
