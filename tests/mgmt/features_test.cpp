#include "mgmt/bench.h"

namespace flitlab::mgmt {
namespace {

class FeatureCommands : public ComponentBench {
 public:
  using enum cci::TransferAction;
  static constexpr wire::Uuid kOwn{1};
  static constexpr wire::Uuid kFixed{2};

  void SetUp() override {
    component.add_feature({kOwn, {1, 2, 3}, cci::effect::kConfig, [this](const Bytes& value) {
                             applied.push_back(value);
                             return Verdict{};
                           }});
    component.add_feature({kFixed, {9}});
  }
  Code set(cci::TransferAction action, std::uint16_t offset, Bytes data) {
    return code_of(cci::kSetFeature, cci::SetFeature{kOwn, raw(action), offset, 1, std::move(data)});
  }
  cci::Message get(std::uint16_t offset, std::uint8_t selection = 0) {
    return call(
        cci::kGetFeature,
        wire::pack(cci::GetFeature{kOwn, offset, 100, static_cast<cci::GetFeature::Selection>(selection)}));
  }

  std::vector<Bytes> applied;
};

TEST_F(FeatureCommands, TheListHasOnlyWholeEntries) {
  const auto list = [&](std::uint32_t bytes) {
    return ask<cci::SupportedFeatures>(cci::kGetSupportedFeatures, cci::GetSupportedFeatures{bytes, 1});
  };
  EXPECT_EQ(list(55).total, 3);
  EXPECT_TRUE(list(55).features.empty());
  EXPECT_EQ(to_hex(wire::pack(list(56).features.at(0))).substr(32, 28), "0100030003003100000001010200");
  EXPECT_EQ(list(1000).features.at(1).set_size, 0);
  EXPECT_EQ(code_of(cci::kGetSupportedFeatures, cci::GetSupportedFeatures{100, 4}), Code::kInvalidInput);
}

TEST_F(FeatureCommands, PartsTakeEffectTogetherAtTheEnd) {
  EXPECT_EQ(set(kInitiate, 0, {4}), Code::kSuccess);
  EXPECT_EQ(set(kFull, 0, {7, 7, 7}), Code::kFeatureTransferInProgress);
  EXPECT_EQ(set(kContinue, 2, {6}), Code::kFeatureTransferOutOfOrder);
  EXPECT_EQ(set(kContinue, 1, {5}), Code::kSuccess);
  EXPECT_EQ(set(kContinue, 1, {5}), Code::kSuccess);
  EXPECT_EQ(get(0).payload, from_hex("010203"));
  EXPECT_EQ(set(kEnd, 2, {6}), Code::kSuccess);
  EXPECT_EQ(get(1).payload, from_hex("0506"));
  EXPECT_EQ(get(0, 1).payload, from_hex("010203"));
  component.reset();
  EXPECT_EQ(applied, (std::vector<Bytes>{{4, 5, 6}, {1, 2, 3}}));
}

TEST_F(FeatureCommands, BadInputChangesNothing) {
  EXPECT_EQ(set(kFull, 0, Bytes(4)), Code::kInvalidInput);
  EXPECT_EQ(set(kFull, 0, Bytes(2)), Code::kInvalidPayloadLength);
  EXPECT_EQ(set(kAbort, 0, {}), Code::kInvalidInput);
  EXPECT_EQ(code_of(cci::kSetFeature, cci::SetFeature{kOwn, 0, 0, 2, Bytes(3)}),
            Code::kUnsupportedFeatureVersion);
  EXPECT_EQ(code_of(cci::kSetFeature, cci::SetFeature{kFixed, 0, 0, 1, Bytes(1)}), Code::kInvalidInput);
  EXPECT_EQ(code_of(cci::kSetFeature, cci::SetFeature{}), Code::kUnsupported);
  EXPECT_EQ(get(3).code, Code::kInvalidInput);
  EXPECT_EQ(get(0, 2).code, Code::kUnsupportedFeatureSelection);
  EXPECT_TRUE(applied.empty());
}

}  // namespace
}  // namespace flitlab::mgmt
