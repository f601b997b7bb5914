#include "sweep/store.h"

#include <sqlite3.h>

#include <filesystem>

namespace flitlab::sweep {
namespace {

constexpr std::string_view kApplicationId = "1179407191";  // "FLSW".
constexpr std::string_view kFormat = "1";

std::string identifier(const std::string& name) {
  // NOLINTNEXTLINE(*-vararg)
  const std::unique_ptr<char, decltype(&sqlite3_free)> quoted{sqlite3_mprintf("\"%w\"", name.c_str()),
                                                              sqlite3_free};
  return quoted.get();
}

}  // namespace

Expected<> Store::execute(const std::string& sql, const std::vector<std::string>& parameters,
                          const OnRow& on_row) const {
  sqlite3_stmt* prepared = nullptr;
  int status = sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement{prepared, sqlite3_finalize};
  for (int index = 1; const std::string& parameter : parameters) {
    if (status == SQLITE_OK) status = sqlite3_bind_text(prepared, index++, parameter.c_str(), -1, nullptr);
  }
  if (status == SQLITE_OK) status = sqlite3_step(prepared);
  for (; status == SQLITE_ROW; status = sqlite3_step(prepared)) {
    std::vector<std::string> row;
    for (int column = 0; column < sqlite3_column_count(prepared); ++column) {
      const auto* text = static_cast<const char*>(sqlite3_column_blob(prepared, column));
      row.emplace_back(text, text + sqlite3_column_bytes(prepared, column));  // NOLINT(*-pointer-arithmetic)
    }
    if (on_row) on_row(row);
  }
  if (status != SQLITE_DONE) return fail(path_, "{}", sqlite3_errmsg(database_.get()));
  return {};
}

Expected<std::string> Store::value_of(const std::string& sql) const {
  std::string value;
  return execute(sql, {}, [&](const auto& row) { value = row.front(); }).map([&] { return value; });
}

Expected<Store> Store::connect(const std::string& path, int flags) {
  constexpr int kPatienceMs = 60'000;
  sqlite3* database = nullptr;
  // SQLite gives names such as ":memory:" a meaning.
  const std::string file = std::filesystem::path{"."} / path;
  const int status = sqlite3_open_v2(file.c_str(), &database, SQLITE_OPEN_READWRITE | flags, nullptr);
  Store store;
  store.path_ = path;
  store.database_.reset(database, sqlite3_close);
  if (status != SQLITE_OK)
    return fail(path, "cannot be opened: {}",
                std::generic_category().message(sqlite3_system_errno(database)));
  sqlite3_busy_timeout(database, kPatienceMs);
  return store;
}

Expected<> Store::read_plan() {
  const Expected<std::string> application = value_of("PRAGMA application_id");
  if (!application) return tl::unexpected{application.error()};
  if (*application != kApplicationId) return fail(path_, "this file holds no sweep");
  if (const std::string format = value_of("PRAGMA user_version").value_or(""); format != kFormat)
    return fail(path_, "it has format {}, which needs a later flitlab", format);
  return value_of("SELECT plan FROM sweep")
      .and_then([&](const std::string& text) { return plan_from_json(text, path_); })
      .map([&](const Plan& plan) { plan_ = plan; });
}

Expected<> Store::create(const Plan& plan) {
  std::string columns;
  for (const Axis& axis : plan.axes) columns += identifier(axis.name()) + " NUMERIC, ";
  return execute(fmt::format("PRAGMA application_id = {}", kApplicationId))
      .and_then([&] { return execute(fmt::format("PRAGMA user_version = {}", kFormat)); })
      .and_then([&] { return execute("CREATE TABLE sweep (plan TEXT)"); })
      .and_then([&] { return execute("INSERT INTO sweep VALUES (?)", {to_json(plan)}); })
      .and_then([&] {
        return execute("CREATE TABLE points (point INTEGER PRIMARY KEY, " + columns +
                       "status TEXT, message TEXT, result TEXT)");
      });
}

Expected<Store> Store::open(const std::string& path) {
  return connect(path, 0).and_then([](Store store) { return store.read_plan().map([&] { return store; }); });
}

Expected<Store> Store::open_for(const Plan& plan, const std::string& path) {
  return connect(path, SQLITE_OPEN_CREATE).and_then([&](Store store) {
    return store.execute("BEGIN IMMEDIATE")
        .and_then([&] { return store.value_of("SELECT count(*) FROM sqlite_schema"); })
        .and_then(
            [&](const std::string& tables) { return tables == "0" ? store.create(plan) : Expected<>{}; })
        .and_then([&] { return store.execute("COMMIT"); })
        .and_then([&] { return store.read_plan(); })
        .and_then([&]() -> Expected<Store> {
          const std::string difference = plan.difference_from(store.plan_);
          if (!difference.empty())
            return fail(path, "it holds a sweep with {}; remove it, or give another --out", difference);
          store.plan_ = plan;  // Its files may have moved.
          return store;
        });
  });
}

Expected<> Store::add(std::span<const Record> records) {
  std::string insert = "INSERT OR IGNORE INTO points VALUES (?, ";
  for (std::size_t axis = 0; axis < plan_.axes.size(); ++axis) insert += "?, ";
  insert += "?, nullif(?, ''), nullif(?, ''))";
  Expected<> done = execute("BEGIN IMMEDIATE");
  for (const Record& record : records) {
    std::vector<std::string> row = plan_.values_of(record.point);
    row.insert(row.begin(), std::to_string(record.point));
    row.insert(row.end(), {record.status, record.message, record.result});
    if (done) done = execute(insert, row);
  }
  return done.and_then([&] { return execute("COMMIT"); });
}

Expected<std::vector<std::size_t>> Store::pending() const {
  std::vector<bool> ended(plan_.points());
  const auto note = [&](const std::vector<std::string>& row) { ended[std::stoul(row[0])] = true; };
  return execute("SELECT point FROM points WHERE point >= 0 AND point < ?", {std::to_string(ended.size())},
                 note)
      .map([&] {
        std::vector<std::size_t> points;
        for (std::size_t point = 0; point < ended.size(); ++point) {
          if (!ended[point]) points.push_back(point);
        }
        return points;
      });
}

Expected<> Store::visit(const std::function<void(const Record&)>& visitor) const {
  return execute(
      "SELECT point, status, message, result FROM points WHERE point >= 0 AND point < ? ORDER BY point",
      {std::to_string(plan_.points())},
      [&](const std::vector<std::string>& row) { visitor({std::stoul(row[0]), row[1], row[2], row[3]}); });
}

}  // namespace flitlab::sweep
