#pragma once

#include "engine/common/json.h"
#include "engine/numerics/lab.h"

// Turns the numerics lab's findings into tables, JSON and reproducers.
namespace abft::numerics {

using Table = std::vector<std::vector<std::string>>;  // With a row of headings.

struct Listed {
  const Trial* trial;
  const Finding* finding;
};

// Those that are not documented come first.
std::vector<Listed> findings_of(const LabReport& report);

Table findings_table(const LabReport& report);
Table operators_table(const LabReport& report);
Table kernels_table(const LabReport& report);
std::string coverage_text(const LabReport& report);  // Which back ends ran, and what could not.

OrderedJson to_json(const LabReport& report);
std::string findings_csv(const LabReport& report);
std::string samples_csv(const LabReport& report);

struct Reproducer {
  std::string file_name;
  std::string text;
};

// A program that needs nothing of ours. LibTorch's are in Python.
Reproducer reproducer_of(const LabReport& report, const Listed& listed);

// The shortest text that reads back as the same float or double.
std::string number_text(double value, bool in_double);

}  // namespace abft::numerics
