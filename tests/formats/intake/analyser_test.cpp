#include "formats/intake/reading.h"

namespace flitlab::formats::intake {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Options probing(Texts data, Texts valid = {}, Content content = Content::kPackets) {
  return {.content = content,
          .order = ByteOrder::kWire,
          .probes = {{.data = std::move(data), .valid = std::move(valid)}}};
}

std::string ila(const std::string& headings, const std::string& radixes, const Texts& rows) {
  std::string text = "Sample in Buffer,Sample in Window,TRIGGER," + headings + "\n";
  if (!radixes.empty()) text += "Radix - UNSIGNED,UNSIGNED,UNSIGNED," + radixes + "\n";
  for (std::size_t i = 0; i < rows.size(); ++i) text += fmt::format("{0},{0},0,{1}\n", i, rows[i]);
  return text;
}

TEST(IntakeIla, FlitsAreFoundAmongIdleRowsWhenTheCaptureBeginsAndEndsWithinOne) {
  const Texts flits = some_flits68(6);
  Texts rows;
  for (const std::string& word : flipped(words_of(joined(flits).substr(40, 6 * 136 - 64), 4))) {
    rows.insert(rows.end(), {"1,1," + word, "0,1,deadbeef", "1,0,deadbeef"});
  }
  Options options = probing({"rx_data"}, {"rx_valid", "rx_ready"}, Content::kFlits68);
  options.order.reset();
  const Outcome outcome =
      read_text(ila("top/rx_valid,top/rx_ready,top/rx_data[31:0]", "HEX,HEX,HEX", rows), options);
  ASSERT_EQ(outcome.units, Texts(flits.begin() + 1, flits.end() - 1));
  EXPECT_TRUE(outcome.details[0].after_gap);
  EXPECT_EQ(outcome.details[0].line, 3U + 3 * 12);
  EXPECT_EQ(outcome.bad, "");
  EXPECT_THAT(outcome.notes, HasSubstr("before the first whole record: 48 bytes"));
  EXPECT_THAT(outcome.notes, HasSubstr("after the last whole record: 56 bytes"));
}

TEST(IntakeIla, EachRadixGivesTheSameWord) {
  for (const auto& [radix, cell] : std::vector<std::pair<std::string, std::string>>{
           {"HEX", "ff0000000000000102"},
           {"BINARY", "11111111" + std::string(55, '0') + "100000010"},
           {"OCTAL", "776000000000000000000402"},
           {"UNSIGNED", "4703919738795935662338"},
           {"SIGNED", "-18446744073709551358"}}) {
    EXPECT_THAT(read_text(ila("d[71:0]", radix, {cell}), probing({"d"})).units,
                ElementsAre("ff0000000000000102"))
        << radix;
  }
  EXPECT_THAT(read_text(ila("d[15:0]", "HEX", {"a", "X", "1x"}), probing({"d"})).units,
              ElementsAre("000axxxx001x"));
}

TEST(IntakeIla, WithoutARadixRowTheRadixIsAskedFor) {
  const std::string text = ila("v,d[7:0]", "", {"1,10"});
  Options options = probing({"d"}, {"v"});
  EXPECT_THAT(read_text(text, options).error,
              HasSubstr("input:1: the file does not say whether 'd[7:0]' is hex"));
  options.radix = 10;
  EXPECT_THAT(read_text(text, options).units, ElementsAre("0a"));
}

TEST(IntakeIla, ABusMayBeSplitJoinedOrSliced) {
  const std::string text = ila("a/d[3:0],a/d[15:4],b/e[7:0]", "HEX,HEX,HEX", {"4,123,56"});
  EXPECT_THAT(read_text(text, probing({"D"})).units, ElementsAre("1234"));
  EXPECT_THAT(read_text(text, probing({"b/e", "d"})).units, ElementsAre("561234"));
  EXPECT_THAT(read_text(text, probing({"d[11:4]"}, {"!e[0]"})).units, ElementsAre("23"));
}

TEST(IntakeIla, AColumnThatWillNotDoIsNamed) {
  const std::string text = ila("a/d[7:0],b/d[7:0],s[5:0]", "HEX,HEX,HEX", {"1,2,3"});
  EXPECT_THAT(read_text(text, {}).error, HasSubstr("--data and --valid; there are Sample in Buffer"));
  EXPECT_THAT(read_text(text, probing({"d"})).error, HasSubstr("could be 'a/d[7:0]' or 'b/d[7:0]'"));
  EXPECT_THAT(read_text(text, probing({"e"})).error, HasSubstr("no column 'e'"));
  EXPECT_THAT(read_text(text, probing({"s"})).error, HasSubstr("6 bits wide"));
  EXPECT_THAT(read_text(text, probing({"a/d[15:0]"})).error, HasSubstr("no column has bit 8"));
  EXPECT_THAT(read_text(text, probing({"a/d"}, {"s"})).error, HasSubstr("several bits"));
}

TEST(IntakeIla, ABadRowIsReportedAndTheRestRead) {
  const Outcome outcome =
      read_text(ila("d[7:0]", "HEX", {"01", "1.2E+10", "123", "04,05", "06"}), probing({"d"}));
  EXPECT_THAT(outcome.units, ElementsAre("01", "06"));
  EXPECT_THAT(outcome.bad,
              ::testing::MatchesRegex("4: .*no number in base 16\n5: .*more than 8 bits\n6: .*5 cells.*\n"));
}

TEST(IntakeIla, ANewWindowIsABreakAndAGapColumnHasNoRadix) {
  const Outcome outcome = read_text(
      "Sample in Buffer,Sample in Window,TRIGGER,GAP,d[7:0]\nRadix - UNSIGNED,UNSIGNED,UNSIGNED,HEX\n"
      "0,0,0,0,10\n1,1,1,0,11\n2,0,0,0,12\n",
      probing({"d"}));
  EXPECT_THAT(outcome.units, ElementsAre("1011", "12"));
  EXPECT_THAT(outcome.notes, HasSubstr("breaks off and begins again: 1 time"));
}

TEST(IntakeIla, ASpreadsheetsCopyReadsTheSame) {
  EXPECT_THAT(
      read_text(
          "My d capture;;;;\r\n\"Sample in Buffer\";\"Sample in Window\";\"TRIGGER\";\"d[7:0]\";\r\n;;;;\r\n"
          "Radix - UNSIGNED;UNSIGNED;UNSIGNED;HEX;\r\n0;0;0;\"a\";\r\n;;;;\r\n1;1;0; 0B ;",
          probing({"d"}))
          .units,
      ElementsAre("0a0b"));
}

TEST(IntakeIla, APacketEndsAtLastOrElseWhereValidFalls) {
  const std::string text = ila("v,l,d[7:0]", "HEX,HEX,HEX", {"1,0,01", "0,0,ff", "1,1,02", "1,1,03"});
  Options options = probing({"d"}, {"v"});
  EXPECT_THAT(read_text(text, options).units, ElementsAre("01", "0203"));
  options.probes[0].last = "l";
  EXPECT_THAT(read_text(text, options).units, ElementsAre("0102", "03"));
}

TEST(IntakeIla, TwoDirectionsComeInTheOrderOfTheRows) {
  const Texts flits = some_flits68(3);
  const Options options{.probes = {{.way = Direction::kDown, .data = {"tx"}, .valid = {"tv"}},
                                   {.way = Direction::kUp, .data = {"rx"}, .valid = {"rv"}}}};
  const Outcome outcome = read_text(ila("tv,tx[543:0],rv,rx[543:0]", "HEX,HEX,HEX,HEX",
                                        {"0,0,1," + flits[0], "1," + flits[1] + ",1," + flits[2]}),
                                    options);
  ASSERT_EQ(outcome.units, flits);
  EXPECT_EQ(outcome.details[0].way, Direction::kUp);
  EXPECT_EQ(outcome.details[1].way, Direction::kDown);
}

TEST(IntakeSignalTap, ABusIsReadInItsGroupsRadixOrElseFromItsBits) {
  const std::string data =
      "Data:\ntime unit: ns, top|v, d[7..0], d[7], d[6], d[5], d[4], d[3], d[2], d[1], d[0], \n"
      "0, X, X, X, X, X, X, X, X, X, X, \n4, 1, 10, 0, 0, 0, 1, 0, 0, 0, 0, \n8, 1, AX, 1, 0, 1, 0, X, X, X, "
      "X, \n";
  for (const char* groups :
       {"Groups:\nd[7..0] =, d[7], d[6], d[5], d[4], d[3], d[2], d[1], d[0],  hex\n\n", ""}) {
    const Outcome outcome = read_text(groups + data, probing({"d"}, {"v"}));
    EXPECT_EQ(outcome.format, Format::kSignalTap);
    ASSERT_THAT(outcome.units, ElementsAre("10ax"));
    EXPECT_EQ(outcome.details[0].at, Instant{Duration{4'000'000}});
    EXPECT_THAT(outcome.notes, HasSubstr("unknown valid bit: 1 row"));
  }
}

}  // namespace
}  // namespace flitlab::formats::intake
