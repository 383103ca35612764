#include <algorithm>
#include <bit>
#include <functional>
#include <set>

#include "tests/conformance/reference.h"

namespace abft::test {
namespace {

// One kind of word, held in the compiler's own types.
struct Register {
  enum class Type : std::uint8_t { absent, single, half, q8_8, integer };

  Type type = Type::absent;
  int bits = 0;
  int mantissa = 0;
  double unit = 1;  // Of an integer.

  bool allows(BitChoice choice, int bit) const {
    return (choice.listed >> bit & 1) != 0 || (bit == bits - 1  ? choice.sign
                                               : bit < mantissa ? choice.mantissa
                                                                : choice.exponent);
  }

  double changed(double value, const std::function<std::uint32_t(std::uint32_t)>& change) const {
    if (!std::isfinite(value)) return value;
    if (type == Type::single)
      return std::bit_cast<float>(
          change(std::bit_cast<std::uint32_t>(static_cast<float>(value)) >> (32 - bits)) << (32 - bits));
    if (type == Type::half)
      return std::bit_cast<_Float16>(
          static_cast<std::uint16_t>(change(std::bit_cast<std::uint16_t>(static_cast<_Float16>(value)))));
    if (type == Type::q8_8) {
      const auto code = static_cast<std::int16_t>(std::clamp(std::nearbyint(value * 256), -32768.0, 32767.0));
      return value + (static_cast<std::int16_t>(change(code)) - code) / 256.0;
    }
    const std::uint32_t code = change(std::llround(value / unit));
    return unit * (bits == 8    ? static_cast<std::int8_t>(code)
                   : bits == 16 ? static_cast<std::int16_t>(code)
                                : static_cast<std::int32_t>(code));
  }
};

Register register_for(NumberFormat format, int integer_bits, int scale) {
  if (format == format_named("int8"))
    return {Register::Type::integer, integer_bits, integer_bits - 1, std::ldexp(1, -scale)};
  if (format == NumberFormat::fixed(8, 8)) return {Register::Type::q8_8, 16, 8};
  if (integer_bits > 8 || format == format_named("fp32")) return {Register::Type::single, 32, 23};
  if (format == format_named("fp16")) return {Register::Type::half, 16, 10};
  return format == format_named("bf16") ? Register{Register::Type::single, 16, 7}
                                        : Register{Register::Type::single, 19, 10};
}

// Hands out words one after another, with the faults that lie on their bits.
class Machine {
 public:
  Machine(const FaultSettings& faults, std::multiset<Count> places)
      : faults_(faults), places_(std::move(places)) {}

  double hold(const Register& word, double value) {
    const Count first = std::exchange(position_, position_ + word.bits);
    std::vector<int> hit;
    for (auto place = places_.lower_bound(first); place != places_.end() && *place < position_; ++place) {
      if (word.allows(faults_.model.bits, static_cast<int>(*place - first)))
        hit.push_back(static_cast<int>(*place - first));
    }
    flips += hit.size();
    const double held =
        hit.empty() ? value
                    : word.changed(value, [&](std::uint32_t code) { return spoiled(code, hit, word.bits); });
    largest = std::max({largest, std::fabs(value), std::fabs(held)});
    return held;
  }

  double element(int steps, const std::function<double(int)>& product_at) {
    const FaultSite site = faults_.model.site;
    const NumberFormat format = faults_.format;
    const int scale = faults_.scales.weight + faults_.scales.input;
    const Register sums = register_for(format, 32, scale);
    const Register product = site == site_named("operations") || site == site_named("products")
                                 ? register_for(format, 16, scale)
                                 : Register();
    const Register running =
        site == site_named("operations") || site == site_named("sums") ? sums : Register();
    double sum = 0;
    largest = 0;
    for (int k = 0; k < steps; ++k) {
      sum +=
          hold(product, format == format_named("int8") ? product_at(k) : static_cast<float>(product_at(k)));
      sum = hold(running, format == format_named("int8") ? sums.changed(sum, std::identity())
                                                         : static_cast<float>(sum));
    }
    return site == site_named("outputs") ? hold(sums, sum) : sum;
  }

  Count position() const { return position_; }

  Count flips = 0;
  double largest = 0;

 private:
  std::uint32_t spoiled(std::uint32_t code, const std::vector<int>& hit, int bits) const {
    const FaultKind kind = faults_.model.kind;
    for (const int first : hit) {
      for (int bit = first; bit < std::min(first + kind.width, bits); ++bit) {
        const bool set = kind.effect == FaultKind::Effect::flip
                             ? (code >> bit & 1) == 0
                             : kind.effect == FaultKind::Effect::stuck_at_1;
        code = set ? code | 1U << bit : code & ~(1U << bit);
      }
    }
    return code;
  }

  FaultSettings faults_;
  std::multiset<Count> places_;
  Count position_ = 0;
};

void run_gemm(Machine& machine, Problem copy, Index gemm, const FaultSettings& faults, Injected& result) {
  const GemmShape& shape = copy.form.shape;
  const auto spoil = [&](float& value, int scale) {
    value = static_cast<float>(machine.hold(register_for(faults.format, 8, scale), value));
  };
  const bool in_inputs = faults.model.site == site_named("inputs");
  for (int pixel = 0; in_inputs && pixel < shape.vertical.size * shape.horizontal.size; ++pixel) {
    for (int channel = 0; channel < shape.channels; ++channel)
      spoil(copy.inputs[copy.input_index(gemm, channel, pixel / shape.horizontal.size,
                                         pixel % shape.horizontal.size)],
            faults.scales.input);
  }
  for (int row = 0;
       row < shape.m && (shape.fixed_weight ? faults.model.site == site_named("weights") : in_inputs);
       ++row) {
    // An activation's values go tap by tap, and a stored weight's in its own order.
    for (int k = 0; k < shape.k(); ++k)
      spoil(copy.weights[copy.weight_index(
                gemm, row, in_inputs ? k % shape.channels * shape.taps() + k / shape.channels : k)],
            faults.scales.weight);
  }
  result = {Matrix(shape.m), Matrix(shape.m)};
  for (int row = 0; row < shape.m; ++row) {
    for (int column = 0; column < shape.n(); ++column) {
      result.y[row].push_back(machine.element(
          shape.k(), [&](int k) { return double{copy.w(gemm, row, k)} * copy.x(gemm, k, column); }));
      result.largest[row].push_back(machine.largest);
    }
  }
  result.flips = machine.flips;
}

FaultStream stream_of(const Problem& problem, Index gemm, const FaultSettings& faults,
                      std::uint32_t attempt) {
  return {faults, problem.batch.sample_of(gemm), problem.batch.gemm_of(gemm), attempt};
}

Machine machine_with(const FaultSettings& faults, FreshPlaces fresh, Count bits) {
  std::multiset<Count> places;
  for (; fresh.offset() < bits; fresh.advance()) places.insert(fresh.offset());
  return {faults, places};
}

}  // namespace

Injected inject_operation_by_operation(const Problem& problem, Index gemm, const FaultSettings& faults,
                                       std::uint32_t run) {
  // A first run without faults counts the exposed bits.
  Injected result;
  Machine counting(faults, {});
  run_gemm(counting, problem, gemm, faults, result);
  const Matrix largest_clean = result.largest;
  const Exposure bits{counting.position(), 1, Word({Encoding::Kind::wrapping, 1, 0}, {}), {}};
  const FaultStream stream = stream_of(problem, gemm, faults, run);
  std::multiset<Count> places;
  for (Count flip = stream.count(bits); flip > 0; --flip) places.insert(stream.place(bits, flip - 1));
  Machine machine(faults, places);
  run_gemm(machine, problem, gemm, faults, result);
  // A back end starts from the clean result, whose round-off stays.
  for (std::size_t row = 0; row < largest_clean.size(); ++row)
    std::ranges::transform(result.largest[row], largest_clean[row], result.largest[row].begin(),
                           std::ranges::max);
  return result;
}

double recompute_operation_by_operation(const Problem& problem, Index gemm, int row, int column,
                                        const FaultSettings& faults, std::uint32_t attempt) {
  const GemmShape& shape = problem.form.shape;
  const FreshPlaces fresh(stream_of(problem, gemm, faults, attempt), FaultStream::Purpose::recomputation,
                          row * shape.n() + column);
  return machine_with(faults, fresh, Count{64} * shape.k()).element(shape.k(), [&](int k) {
    return problem.w(gemm, row, k) * problem.x(gemm, k, column);
  });
}

double detect_operation_by_operation(const Problem& problem, Index gemm, const FaultSettings& faults) {
  const GemmShape& shape = problem.form.shape;
  const Register word = register_for(NumberFormat::fixed(8, 8), 32, 0);
  const auto machine_for = [&](std::uint32_t attempt, Count words) {
    return machine_with(faults, {stream_of(problem, gemm, faults, attempt), FaultStream::Purpose::check, 0},
                        16 * words);
  };
  Machine of_checksum = machine_for(0, Count{2} * shape.k());
  Machine of_outputs = machine_for(4, Count{1} * shape.m * shape.n());
  Machine of_inputs = machine_for(8, Count{1} * shape.k() * shape.n());
  double checksum = 0;
  for (int step = 0; step < shape.k(); ++step) {
    const int k = step % shape.channels * shape.taps() + step / shape.channels;
    double w_sum = 0;
    double x_sum = 0;
    for (int row = 0; row < shape.m; ++row) w_sum += problem.w(gemm, row, k);
    for (int column = 0; column < shape.n(); ++column)
      x_sum = of_inputs.hold(word, x_sum + problem.x(gemm, k, column));
    checksum += of_checksum.hold(word, w_sum * x_sum);
    checksum = of_checksum.hold(word, checksum);
  }
  double total = 0;
  for (int element = 0; element < shape.m * shape.n(); ++element)
    total = of_outputs.hold(word, total + problem.y(gemm, element / shape.n(), element % shape.n()));
  return std::fabs(checksum - total);
}

}  // namespace abft::test
