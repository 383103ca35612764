#include "tests/conformance/array_simulation.h"

#include <gtest/gtest.h>

#include <optional>

namespace abft::test {
namespace {

// An operand is known by its indices. `other` is its m or its n.
struct Operand {
  int k;
  int other;
};

struct Element {
  std::optional<Operand> from_left;
  std::optional<Operand> held;  // Under os it moves down in each cycle, and otherwise the sum does.
  std::uint32_t sum = 0;
};

class Array {
 public:
  using MultiplyAdd = std::function<std::uint32_t(std::uint32_t, const ArrayOperation&)>;

  Array(const SystolicArray& array, int m, int k, int n, MultiplyAdd multiply_add)
      : array_(array),
        k_(k),
        of_columns_(array.keeps_inputs() ? n : m),
        from_left_(array.keeps_inputs() ? m : n),
        multiply_add_(std::move(multiply_add)),
        result_{{static_cast<std::size_t>(m), std::vector<std::uint32_t>(n)}} {}

  Simulated run() {
    for (int left = 0; left < of_columns_; left += array_.columns) {
      for (int top = 0; top < (array_.keeps_outputs() ? from_left_ : k_); top += array_.rows) {
        grid_.assign(array_.rows, std::vector<Element>(array_.columns));
        array_.keeps_outputs() ? fold_with_sums_in_place(top, left) : fold_with_moving_sums(top, left);
      }
    }
    return result_;
  }

 private:
  static std::optional<Operand> operand(int k, int ks, int other, int others) {
    return k >= 0 && k < ks && other >= 0 && other < others ? std::optional(Operand{k, other}) : std::nullopt;
  }

  std::uint32_t* output(int of_column, int from_left) {
    if (of_column >= of_columns_ || from_left < 0 || from_left >= from_left_) return nullptr;
    return array_.keeps_inputs() ? &result_.y[from_left][of_column] : &result_.y[of_column][from_left];
  }

  // From the far corner back, so that each element reads what its neighbours held in the last cycle.
  template <class Move>
  void clock(Move move) {
    ++result_.cycles;
    for (int row = array_.rows - 1; row >= 0; --row) {
      for (int column = array_.columns - 1; column >= 0; --column) {
        Element& element = grid_[row][column];
        move(row, column, element);
        if (!element.from_left || !element.held) continue;
        EXPECT_EQ(element.from_left->k, element.held->k);
        const int m = (array_.keeps_inputs() ? *element.from_left : *element.held).other;
        const int n = (array_.keeps_inputs() ? *element.held : *element.from_left).other;
        element.sum = multiply_add_(element.sum, {row, column, m, element.held->k, n});
      }
    }
  }

  void fold_with_sums_in_place(int top, int left) {
    for (int cycle = 0; cycle < k_ + array_.rows + array_.columns - 2; ++cycle) {
      clock([&](int row, int column, Element& element) {
        element.from_left =
            column > 0 ? grid_[row][column - 1].from_left : operand(cycle - row, k_, top + row, from_left_);
        element.held =
            row > 0 ? grid_[row - 1][column].held : operand(cycle - column, k_, left + column, of_columns_);
      });
    }
    for (int row = 0; row < array_.rows; ++row) {
      for (int column = 0; column < array_.columns; ++column) {
        if (std::uint32_t* place = output(left + column, top + row)) *place = grid_[row][column].sum;
      }
    }
  }

  void fold_with_moving_sums(int top, int left) {
    const int last = array_.rows - 1;
    for (int cycle = 0; cycle <= last; ++cycle) {
      clock([&](int row, int column, Element& element) {
        element.held = row > 0 ? grid_[row - 1][column].held
                               : operand(top + last - cycle, k_, left + column, of_columns_);
      });
    }
    for (int cycle = 0; cycle < from_left_ + array_.rows + array_.columns - 2; ++cycle) {
      clock([&](int row, int column, Element& element) {
        element.from_left =
            column > 0 ? grid_[row][column - 1].from_left : operand(top + row, k_, cycle - row, from_left_);
        const std::uint32_t* earlier = output(left + column, cycle - column);
        element.sum = row > 0 ? grid_[row - 1][column].sum : earlier ? *earlier : 0;
      });
      for (int column = 0; column < array_.columns; ++column) {
        if (std::uint32_t* place = output(left + column, cycle - column - last))
          *place = grid_[last][column].sum;
      }
    }
  }

  SystolicArray array_;
  int k_;
  int of_columns_;  // How many m or n there are along the columns, and how many enter from the left.
  int from_left_;
  MultiplyAdd multiply_add_;
  Simulated result_;
  std::vector<std::vector<Element>> grid_;
};

}  // namespace

Simulated simulate_array(
    const SystolicArray& array, int m, int k, int n,
    const std::function<std::uint32_t(std::uint32_t sum, const ArrayOperation&)>& multiply_add) {
  return Array(array, m, k, n, multiply_add).run();
}

}  // namespace abft::test
