// Every shared vector that has a decoder, through the command line.

#include <fmt/core.h>

#include <functional>

#include "cli/decode/decoding.h"
#include "support/vectors.h"
#include "wire/scrambler.h"
#include "wire/seal256.h"

namespace flitlab::testing {
namespace {

using nlohmann::json;

std::string text_of(const json& vector, const char* field) { return vector.at(field).get<std::string>(); }

std::string one_a_line(const json& hex) {
  std::string text;
  for (const json& line : hex) text += line.get<std::string>() + '\n';
  return text;
}

json only(const json& vector, std::initializer_list<const char*> fields) {
  json part;
  for (const char* field : fields) part[field] = vector.at(field);
  return part;
}

/// Decodes a file with a line for each vector, and holds each record to what its vector expects.
void expect_records(const std::vector<std::string>& arguments, const json& vectors,
                    const std::function<std::string(const json&)>& line,
                    const std::function<json(const json&)>& expected) {
  std::string text;
  for (const json& vector : vectors) text += line(vector) + '\n';
  const Finished run = decode(arguments, text);
  ASSERT_NE(run.status, 2) << run.err;
  const json document = run.json();
  ASSERT_FALSE(vectors.empty());
  ASSERT_EQ(document["records"].size(), vectors.size());
  for (std::size_t i = 0; i < vectors.size(); ++i)
    expect_fields(document["records"][i], expected(vectors[i]));
  EXPECT_EQ(run.status, document["summary"]["bad"] == 0 ? 0 : 1);
}

auto field(const char* name) {
  return [name](const json& vector) { return text_of(vector, name); };
}

json good(json fields) {
  fields["ok"] = true;
  return fields;
}

/// A flit with the vector's `data` at `at` and the model's codes. A vector that gives a code overwrites it.
wire::Flit256 sealed_around(const json& vector, std::size_t at, wire::Layout256 layout) {
  wire::Flit256 flit;
  flit.bytes[100] = 1;  // A flit of zeros would pass under any reading.
  std::ranges::copy(from_hex(text_of(vector, "data")), &flit.bytes[at]);
  seal(flit, layout);
  return flit;
}

/// Scrambles a flit that begins with the vector's data, and has the vector's own symbols for them.
void expect_descrambled(const json& vector, const std::string& before, auto scrambler) {
  wire::Flit256 flit = sealed_around(vector, 0, wire::Layout256::kStandard);
  for (std::uint8_t& byte : flit.bytes) byte ^= scrambler.next();
  std::ranges::copy(from_hex(text_of(vector, "scrambled")), flit.bytes.begin());
  const Finished run = decode({"flit256", "--raw-lanes"}, before + to_hex(flit.bytes));
  ASSERT_EQ(run.status, 0) << vector["name"] << run.out << run.err;
  EXPECT_EQ(run.json()["records"].back()["outcome"], "ok") << vector["name"];
}

TEST(DecodeVectors, Flit68CasesGiveTheirHeadersAndTheirMessagesInHeaderOrder) {
  LOAD_SHARED_VECTORS(file, "flit68.json");
  for (const json& vector : file["cases"]) {
    SCOPED_TRACE(text_of(vector, "name"));
    const Finished run =
        decode({"flit68", "--direction", text_of(vector, "direction")}, one_a_line(vector["flits"]));
    ASSERT_EQ(run.status, 0) << run.out << run.err;
    const json document = run.json();
    for (const auto& [ours, theirs] : {std::pair{"records", "headers"}, std::pair{"messages", "messages"}}) {
      ASSERT_EQ(document[ours].size(), vector[theirs].size());
      for (std::size_t i = 0; i < vector[theirs].size(); ++i)
        expect_fields(document[ours][i], vector[theirs][i]);
    }
  }
}

TEST(DecodeVectors, Flit68CrcsAndProtocolIds) {
  LOAD_SHARED_VECTORS(file, "link.json");
  const std::vector<std::string> command{"flit68", "--direction", "down"};
  expect_records(command, file["vectors"]["crc16_68b"], field("wire_cachemem"),
                 [](const json&) { return json{{"crc_check", "ok"}}; });
  for (const bool enabled : {true, false}) {
    json vectors;
    for (const json& vector : file["vectors"]["protocol_id_68b"]) {
      if (vector["cachemem_enabled"] == enabled) vectors.push_back(vector);
    }
    expect_records(
        enabled ? command : std::vector<std::string>{"flit68", "--io-only"}, vectors,
        [](const json& vector) { return text_of(vector, "id") + std::string(132, '0'); },
        [](const json& vector) { return only(vector, {"id", "action"}); });
  }
}

TEST(DecodeVectors, AlmpsBareAndInFlits) {
  LOAD_SHARED_VECTORS(file, "link.json");
  const json& vectors = file["vectors"];
  const auto of_vlsm = [](const json& vector) { return only(vector, {"vlsm", "kind", "state", "almp"}); };
  const auto bare = [&](const json& vector) { return good(of_vlsm(vector)); };
  json in_68b;  // Active.PMNAK exists only with 256B flits.
  for (const json& vector : vectors["almp_vlsm"]) {
    if (vector["state"] != "Active.PMNAK") in_68b.push_back(vector);
  }
  expect_records({"almp"}, vectors["almp_vlsm"], field("almp"), bare);
  expect_records({"almp"}, in_68b, field("wire_68b"), bare);
  expect_records({"flit68"}, in_68b, field("wire_68b"),
                 [&](const json& vector) { return good({{"almp", of_vlsm(vector)}}); });
  expect_records({"almp"}, vectors["almp_l0p"], field("almp"),
                 [](const json& vector) { return good(only(vector, {"kind", "width", "priority"})); });
  expect_records({"almp"}, vectors["almp_256b_standard"], field("flit"),
                 [](const json& vector) { return good(only(vector, {"almp"})); });
  expect_records({"flit256"}, vectors["almp_256b_standard"], field("flit"), [](const json& vector) {
    json fields = only(vector, {"sequence", "prior_flit_type", "replay_command"});
    fields["almp"] = only(vector, {"almp"});
    return good(fields);
  });
}

TEST(DecodeVectors, ModifiedTrainingSets) {
  LOAD_SHARED_VECTORS(file, "link.json");
  expect_records({"ts"}, file["vectors"]["modified_ts"], field("symbols"), [](const json& vector) {
    return good(only(
        vector, {"kind", "link", "lane", "n_fts", "rate_id", "control", "status", "common_clock", "flex"}));
  });
}

TEST(DecodeVectors, DllpCrcLcrcAndEcrc) {
  LOAD_SHARED_VECTORS(file, "link.json");
  const json& vectors = file["vectors"];
  expect_records(
      {"dllp"}, vectors["dllp_crc"],
      [](const json& vector) { return text_of(vector, "dllp") + text_of(vector, "crc"); },
      [](const json& vector) { return good(only(vector, {"dllp", "crc"})); });
  for (const bool nullified : {false, true}) {
    expect_records(
        {"tlp"}, vectors["lcrc"],
        [&](const json& vector) {
          return fmt::format("{:04x}{}{}", number(vector["sequence"]), text_of(vector, "tlp"),
                             text_of(vector, nullified ? "lcrc_nullified" : "lcrc"));
        },
        [&](const json& vector) {
          return good(
              {{"sequence", vector["sequence"]}, {"lcrc_check", "ok"}, {"nullified", nullified ? 1 : 0}});
        });
  }
  expect_records(
      {"tlp"}, vectors["ecrc"],
      [](const json& vector) { return text_of(vector, "tlp") + text_of(vector, "ecrc"); },
      [](const json& vector) { return good({{"ecrc", vector["ecrc"]}, {"ecrc_check", "ok"}}); });
}

TEST(DecodeVectors, Flit256Outcomes) {
  LOAD_SHARED_VECTORS(file, "link.json");
  const json& vectors = file["vectors"];
  expect_records(
      {"flit256"}, vectors["flit_256b"],
      [](const json& vector) {
        return text_of(vector, "data") + text_of(vector, "crc") + text_of(vector, "fec");
      },
      [](const json&) { return good({{"outcome", "ok"}}); });
  expect_records(
      {"flit256"}, vectors["flit_256b"],
      [](const json& vector) {
        std::vector<std::uint8_t> crc = from_hex(text_of(vector, "crc"));
        for (std::uint8_t& byte : crc) byte ^= 0xFFU;
        return text_of(vector, "data") + to_hex(crc) + text_of(vector, "fec_if_crc_inverted");
      },
      [](const json&) {
        return json{
            {"outcome", "crc_fail"},
            {"errors", {"its CRC is inverted: the sender spoilt it on purpose, to have it replayed"}}};
      });
  expect_records(
      {"flit256"}, vectors["flit_256b_errors"],
      [](const json& vector) {
        std::vector<std::uint8_t> flit = from_hex(text_of(vector, "sent"));
        for (const json& error : vector["errors"])
          flit.at(number(error[0])) ^= static_cast<std::uint8_t>(number(error[1]));
        return to_hex(flit);
      },
      [](const json& vector) {
        return json{{"outcome", vector["outcome"]}, {"ok", vector["outcome"] != "crc_fail"}};
      });
}

TEST(DecodeVectors, Flit256CrcsOfBothLayouts) {
  LOAD_SHARED_VECTORS(file, "link.json");
  expect_records(
      {"flit256"}, file["vectors"]["crc8_single_bit"],
      [](const json& vector) {
        wire::Flit256 flit;
        flit.bytes.at(number(vector["byte"])) = static_cast<std::uint8_t>(1U << number(vector["bit"]));
        seal(flit, wire::Layout256::kStandard);
        std::ranges::copy(from_hex(text_of(vector, "crc")), &flit.bytes[242]);
        return to_hex(flit.bytes);
      },
      [](const json&) { return good({{"outcome", "ok"}, {"layout", "standard"}}); });
  expect_records(
      {"flit256", "--layout", "lopt"}, file["vectors"]["crc6_lopt"],
      [](const json& vector) {
        const bool even = vector["half"] == "even";
        wire::Flit256 flit = sealed_around(vector, even ? 0 : 128, wire::Layout256::kLatencyOptimized);
        std::ranges::copy(from_hex(text_of(vector, "r0_to_r5")), &flit.bytes[even ? 122 : 250]);
        return to_hex(flit.bytes);
      },
      [](const json&) { return good({{"outcome", "ok"}, {"layout", "lopt"}}); });
}

TEST(DecodeVectors, ScrambledSymbolsWith8b10b) {
  LOAD_SHARED_VECTORS(file, "link.json");
  ASSERT_FALSE(file["vectors"]["scrambler_8b10b"].empty());
  for (const json& vector : file["vectors"]["scrambler_8b10b"]) {
    std::string before = "bc1c1c1c";  // A SKP, whose COM seeds the scrambler.
    auto scrambler = wire::scrambler_8b10b();
    for (std::uint64_t i = 0; i < number(vector["skip"]); ++i)
      before += fmt::format("{:02x}", scrambler.next());
    expect_descrambled(vector, before, scrambler);
  }
}

TEST(DecodeVectors, ScrambledSymbolsWith128b130b) {
  LOAD_SHARED_VECTORS(file, "link.json");
  ASSERT_FALSE(file["vectors"]["scrambler_128b130b"].empty());
  for (const json& vector : file["vectors"]["scrambler_128b130b"]) {
    auto scrambler = wire::scrambler_128b130b(static_cast<unsigned>(number(vector["lane"])));
    for (std::uint64_t i = 0; i < number(vector["skip"]); ++i) scrambler.next();
    // A SKP ends with the scrambler's state.
    expect_descrambled(vector, fmt::format("{}e1{:06x}", std::string(24, 'a'), scrambler.state()), scrambler);
  }
}

TEST(DecodeVectors, TlpHeadersBareAndAsTheKernelLogsThem) {
  LOAD_SHARED_VECTORS(file, "switch.json");
  for (const char* lead : {"", "[  41.120377] pcieport 0000:20:01.0: AER:   TLP Header: "}) {
    expect_records(
        {"tlp"}, file["tlp_header"], [&](const json& vector) { return lead + text_of(vector, "log"); },
        [](const json& vector) { return good(vector["expect"]); });
  }
}

TEST(DecodeVectors, CciMessages) {
  LOAD_SHARED_VECTORS(file, "switch.json");
  expect_records({"cci"}, file["cci"], field("bytes"),
                 [](const json& vector) { return good(vector["expect"]); });
}

TEST(DecodeVectors, MctpInSerialFramesAndInVdms) {
  LOAD_SHARED_VECTORS(file, "switch.json");
  for (const json& vector : file["mctp_serial"]) {
    const Finished run = decode({"mctp"}, one_a_line(vector["frames"]));
    ASSERT_EQ(run.status, 0) << run.out << run.err;
    const json document = run.json();
    for (std::size_t i = 0; i < vector["fcs"].size(); ++i)
      EXPECT_EQ(document["records"][i]["fcs"], vector["fcs"][i]);
    ASSERT_EQ(document["messages"].size(), 1U);
    expect_fields(document["messages"][0],
                  only(vector, {"src_eid", "dst_eid", "tag_owner", "tag", "message"}));
  }
  for (const json& vector : file["mctp_vdm"]) {
    const Finished run = decode({"mctp"}, one_a_line(vector["tlps"]));
    ASSERT_EQ(run.status, 0) << run.out << run.err;
    const json document = run.json();
    for (std::size_t i = 0; i < vector["expect"].size(); ++i)
      expect_fields(document["records"][i], vector["expect"][i]);
    EXPECT_EQ(document["messages"][0]["message"], vector["message"]);
  }
  expect_records({"mctp"}, file["mctp_serial_bad"], field("frame"),
                 [](const json&) { return json{{"ok", false}, {"fcs_check", "bad"}}; });
}

}  // namespace
}  // namespace flitlab::testing
