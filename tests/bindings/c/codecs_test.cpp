#include <array>
#include <fstream>
#include <sstream>
#include <vector>

#include "bindings/c/fixture.h"
#include "cli/program.h"

namespace flitlab::testing {
namespace {

class CCodecs : public CFabric {
 protected:
  [[nodiscard]] nlohmann::json decoded(const char* kind, const std::vector<std::uint8_t>& bytes,
                                       const char* options = nullptr) const {
    const char* json = "null";
    ok(flitlab_decode(c(), kind, bytes.data(), bytes.size(), options, &json));
    return nlohmann::json::parse(json);
  }

  /// Of a file in examples/decode/.
  void expect_as_the_program(const char* kind, const std::string& name, const char* options,
                             const std::vector<std::string>& flags) const {
    const std::string path = FLITLAB_SOURCE_DIR "/examples/decode/" + name;
    std::ostringstream text;
    text << std::ifstream{path}.rdbuf();
    std::vector<std::string> arguments{"decode", kind, path, "--json"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    const char* json = "null";
    ok(flitlab_decode_text(c(), kind, text.str().c_str(), options, &json));
    EXPECT_EQ(nlohmann::json::parse(json), run_program(arguments).json()) << name;
  }
};

TEST_F(CCodecs, BytesAreDecodedWithoutAScenario) {
  const nlohmann::json read = decoded("tlp", {0x00, 0, 0, 1, 0x01, 0x00, 0x2a, 0x0f, 0x12, 0x34, 0x56, 0x78});
  EXPECT_EQ(read["ok"], true);
  EXPECT_EQ(read["records"][0]["tag"], 0x2a);
  EXPECT_EQ(read["records"][0]["address"], "0x12345678");
}

TEST_F(CCodecs, TextGivesWhatTheProgramPrints) {
  expect_as_the_program("flit68", "write-and-read.hex", "down", {"--direction=down"});
  expect_as_the_program("flit68", "write-and-read.hex", " io-only  up ", {"--direction=up", "--io-only"});
  expect_as_the_program("tlp", "dmesg.txt", "flit-mode", {"--flit-mode"});
  expect_as_the_program("ts", "negotiation.hex", "", {});
  expect_as_the_program("config", "lspci.txt", nullptr, {});
}

TEST_F(CCodecs, ABadRecordIsInTheDocument) {
  const nlohmann::json flits = decoded("flit256", std::vector<std::uint8_t>(256 + 3, 0xff), "lopt");
  EXPECT_EQ(flits["ok"], false);
  ASSERT_EQ(flits["records"].size(), 2U);
  EXPECT_EQ(flits["records"][0]["layout"], "lopt");
  EXPECT_THAT(flits["records"][1]["errors"].dump(), ::testing::HasSubstr("3 are left"));
}

TEST_F(CCodecs, ABadCallIsRefused) {
  const std::array<std::uint8_t, 4> almp{0x00, 0x08, 0x81, 0x01};
  const char* json = nullptr;
  const auto with = [&](const char* kind, const char* options) {
    return flitlab_decode(c(), kind, almp.data(), almp.size(), options, &json);
  };
  refused(with("alp", nullptr), FLITLAB_BAD_INPUT, "'alp' is no kind");
  refused(with("almp", "left"), FLITLAB_BAD_INPUT, "'left' is not an option");
  refused(with("almp", "down up"), FLITLAB_BAD_INPUT, "not both");
  refused(with("almp", "lopt"), FLITLAB_BAD_INPUT, "for flit256, not for almp");
  refused(with(nullptr, nullptr), FLITLAB_NULL_ARGUMENT, "`kind`");
  refused(flitlab_decode(c(), "almp", nullptr, 4, nullptr, &json), FLITLAB_NULL_ARGUMENT, "`bytes`");
  refused(flitlab_decode(c(), "almp", nullptr, 0, nullptr, &json), FLITLAB_BAD_INPUT, "holds no almp");
  refused(flitlab_decode_text(c(), "almp", nullptr, nullptr, &json), FLITLAB_NULL_ARGUMENT, "`text`");
  refused(flitlab_decode_text(c(), "almp", "00", nullptr, nullptr), FLITLAB_NULL_ARGUMENT, "`json`");
  EXPECT_EQ(json, nullptr);
  ok(with("almp", nullptr));
}

}  // namespace
}  // namespace flitlab::testing
