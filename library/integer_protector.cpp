#include "abft/integer_protector.h"

#include "engine/hardware/integer_check.h"
#include "library/exported_layer.h"

namespace abft {
namespace {

// Calls visit(element, its place row by row).
template <class T, class Visit>
void for_each_element(const Matrix<T>& matrix, Visit visit) {
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Index column = 0; column < matrix.columns; ++column)
      visit(matrix.data[row * matrix.row_step + column * matrix.column_step], row * matrix.columns + column);
  }
}

template <class T>
std::vector<int> row_by_row(const Matrix<T>& matrix, int zero_point) {
  std::vector<int> values(Index{matrix.rows} * matrix.columns);
  for_each_element(matrix, [&](T value, Index place) { values[place] = value - zero_point; });
  return values;
}

}  // namespace

struct IntegerProtector::State {
  ShippedLayer layer;
  IntegerRules rules{layer};
  Tally tally;
};

IntegerProtector::IntegerProtector(const std::string& exported_config, const std::string& layer)
    : state_(new State{read_layer(exported_config, layer)}) {
  if (!state_->layer.settings.format.is_quantised())
    throw InputError(exported_config + ": " + in_quotes(layer) + " is not in int8. Use a Protector for it.");
}

IntegerProtector::IntegerProtector(IntegerProtector&& other) noexcept = default;
IntegerProtector& IntegerProtector::operator=(IntegerProtector&& other) noexcept = default;
IntegerProtector::~IntegerProtector() = default;

int IntegerProtector::m() const { return state_->rules.m; }
int IntegerProtector::k() const { return state_->rules.k; }
int IntegerProtector::n() const { return state_->rules.n; }
int IntegerProtector::weight_zero_point() const { return state_->rules.weight_zero_point; }
int IntegerProtector::input_zero_point() const { return state_->rules.input_zero_point; }

void IntegerProtector::protect(Matrix<const std::int8_t> w, Matrix<const std::int8_t> x,
                               Matrix<std::int32_t> y) {
  check_matrix(state_->layer, "W", w, m(), k());
  check_matrix(state_->layer, "X", x, k(), n());
  check_matrix(state_->layer, "Y", y, m(), n());
  IntegerGemm gemm{row_by_row(w, weight_zero_point()), row_by_row(x, input_zero_point()), row_by_row(y, 0)};
  state_->tally += protect_integers(state_->rules, gemm).tally;
  for_each_element(y, [&](std::int32_t& output, Index place) { output = gemm.y[place]; });
}

Protector::Counts IntegerProtector::counts() const { return counts_in(state_->tally); }

}  // namespace abft
