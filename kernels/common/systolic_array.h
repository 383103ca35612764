#pragma once

#include <compare>

#include "kernels/common/gemm_view.h"

// Says which element of a systolic array does each operation of a GEMM, and which of those are broken.
namespace abft {

// What stays in an element, and so what lies along the array's rows and columns:
//   weight_stationary   k, and m
//   output_stationary   n, and m
//   input_stationary    k, and n
enum class Dataflow : std::uint8_t { weight_stationary, output_stationary, input_stationary };

struct SystolicArray {
  int rows = 0;  // 0: there is none.
  int columns = 0;
  Dataflow dataflow = Dataflow::weight_stationary;

  ABFT_HD bool exists() const { return rows > 0; }
  ABFT_HD bool keeps_outputs() const { return dataflow == Dataflow::output_stationary; }
  ABFT_HD bool keeps_inputs() const { return dataflow == Dataflow::input_stationary; }

  // Elements are numbered down each column, which is the way that a running sum takes.
  ABFT_HD Count number_of(int row, int column) const { return Count{1} * column * rows + row; }

  auto operator<=>(const SystolicArray&) const = default;
};

// Evenly spaced rows of Y, crossed with evenly spaced columns.
struct Lattice {
  struct Side {
    int first = 0;
    int step = 1;
    int count = 0;

    Side() = default;
    ABFT_HD Side(int start, int spacing, int extent)
        : first(start), step(spacing), count(start < extent ? divide_up(extent - start, spacing) : 0) {}
    ABFT_HD int operator[](Index at) const { return first + static_cast<int>(at) * step; }
  };

  Side rows;
  Side columns;

  ABFT_HD Index size() const { return Index{rows.count} * columns.count; }
  ABFT_HD int row(Index at) const { return rows[at / columns.count]; }
  ABFT_HD int column(Index at) const { return columns[at % columns.count]; }
};

// The steps at which one output's running sum leaves a broken element.
struct BrokenSteps {
  const Count* begin = nullptr;  // The elements that it passes.
  const Count* end = nullptr;
  Count top = 0;   // The number of the first element in their column.
  int period = 1;  // It passes them again after so many steps.

  ABFT_HD bool any() const { return begin != end; }

  ABFT_HD int first_from(int step) const {
    const int lap = step - step % period;
    const Count* next = first_not_below(begin, end, top + (step - lap));
    return next != end ? lap + static_cast<int>(*next - top) : lap + period + static_cast<int>(*begin - top);
  }

  ABFT_HD Count count_below(int steps) const {
    const Index in_last_lap = first_not_below(begin, end, top + steps % period) - begin;
    return Index{steps / period} * (end - begin) + in_last_lap;
  }
};

struct BrokenElements {
  SystolicArray array;
  const Count* numbers = nullptr;  // They rise.
  int count = 0;

  ABFT_HD bool any() const { return count > 0; }

  ABFT_HD BrokenSteps steps_of(int row, int column) const {
    if (!any()) return {};
    const int own_column = (array.keeps_inputs() ? column : row) % array.columns;
    const Count top = array.number_of(array.keeps_outputs() ? column % array.rows : 0, own_column);
    const int period = array.keeps_outputs() ? 1 : array.rows;
    const Count* first = first_not_below(numbers, numbers + count, top);
    return {first, first_not_below(first, numbers + count, top + period), top, period};
  }

  // The outputs that pass one of the elements. Those that pass several go with the first of them.
  ABFT_HD Lattice outputs_of(int index, const GemmShape& shape) const {
    const auto row = static_cast<int>(numbers[index] % array.rows);
    const auto column = static_cast<int>(numbers[index] / array.rows);
    if (array.keeps_outputs()) return {{column, array.columns, shape.m}, {row, array.rows, shape.n()}};
    if (row >= shape.k() || (index > 0 && numbers[index - 1] >= array.number_of(0, column))) return {};
    if (array.keeps_inputs()) return {{0, 1, shape.m}, {column, array.columns, shape.n()}};
    return {{column, array.columns, shape.m}, {0, 1, shape.n()}};
  }

  // No element has more.
  ABFT_HD Index most_outputs(const GemmShape& shape) const {
    const Index along_columns = divide_up(array.keeps_inputs() ? shape.n() : shape.m, array.columns);
    if (array.keeps_outputs()) return along_columns * divide_up(shape.n(), array.rows);
    return along_columns * (array.keeps_inputs() ? shape.m : shape.n());
  }
};

}  // namespace abft
