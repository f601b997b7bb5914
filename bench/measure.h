#pragma once

#include <string>
#include <vector>

namespace flitlab::bench {

/// What a whole process cost, from its start to its end.
struct Cost {
  double cpu_seconds = 0;
  double peak_mib = 0;
};

/// Runs a program and discards its output. Throws if it fails: a failed run's figures mean nothing.
Cost measure(std::vector<std::string> command);
/// `flitlab run` on a file of examples/, with `--set` for each of `settings`.
Cost measure_run(const std::string& example, const std::vector<std::string>& settings = {});

std::string example_path(const std::string& example);
double median(std::vector<double> values);
/// "met" or "MISSED".
const char* verdict(bool met);

// The cases. Each prints its figures, and gives whether they meet its target. main.cpp lists them.
bool speed();
bool speed_256b();
bool speed_of_many();
bool speed_checked();
bool speed_at_length();
bool scale();
bool memory();
bool training();
bool decode();

}  // namespace flitlab::bench
