// Checks and repairs one tile of Y = W · X, beside a systolic array. Y stays in the array's output buffer.
//
//   1. `clear`, and then `take_operands` for each k, with a column of W and a row of X.
//   2. `start`, and then `take_output` for each output. Store `settled` in its place.
//   3. The verdicts now stand. Present each output again, and store `repaired` in its place.
//
// Steps 2 and 3 may be repeated with the same operands. `recomputed` is the array's new value for the output in
// hand, and is read only where `wants_recomputation` is set. The guided search and weighted checksums get
// their verdicts here, but their repairs are left to a controller.
module tile_checker #(
    parameter int ROWS = 16,
    parameter int COLUMNS = 16,
    parameter int WEIGHT_BITS = 9,
    parameter int INPUT_BITS = 9,
    parameter int WEIGHT_SUM_BITS = 13,
    parameter int INPUT_SUM_BITS = 13,
    parameter int LINE_CHECKSUM_BITS = 32,
    parameter int LINE_DEVIATION_BITS = 37,
    parameter int TILE_CHECKSUM_BITS = 36,
    parameter int TILE_DEVIATION_BITS = 41
) (
    input logic clock,

    // The layer's settings, from abft_config_pkg.
    input logic range_test,
    input logic checksums,
    input logic weighted,
    input logic [1:0] uncorrectable,
    input logic signed [7:0] weight_zero_point,
    input logic signed [7:0] input_zero_point,
    input logic signed [63:0] tile_threshold,
    input logic signed [63:0] line_threshold,
    input logic signed [31:0] lowest,
    input logic signed [31:0] highest,
    input logic signed [31:0] plausible_lowest,
    input logic signed [31:0] plausible_highest,
    input logic signed [31:0] blank,

    input logic clear,
    input logic take_operands,
    input logic [8*ROWS-1:0] weight_codes,
    input logic [8*COLUMNS-1:0] input_codes,

    input logic start,
    input logic take_output,
    input logic [15:0] row,
    input logic [15:0] column,
    input logic signed [31:0] value,
    input logic signed [31:0] recomputed,

    output logic out_of_range,
    output logic wants_recomputation,
    output logic signed [31:0] settled,
    output logic alarm,
    output logic [ROWS-1:0] faulty_rows,
    output logic [COLUMNS-1:0] faulty_columns,
    output logic signed [31:0] repaired
);
  localparam logic [1:0] IGNORE = 0, ZERO = 1, RECOMPUTE = 2;  // The last is to clamp.

  // The operands' sums, added up along the array's edges.
  wire signed [WEIGHT_SUM_BITS-1:0] weight_sums[0:ROWS];
  wire signed [INPUT_SUM_BITS-1:0] input_sums[0:COLUMNS];
  assign weight_sums[0] = 0;
  assign input_sums[0] = 0;
  wire signed [WEIGHT_SUM_BITS-1:0] weight_sum = weight_sums[ROWS];
  wire signed [INPUT_SUM_BITS-1:0] input_sum = input_sums[COLUMNS];

  // A deviation starts as minus its checksum, and then takes in the outputs.
  logic signed [TILE_CHECKSUM_BITS-1:0] tile_checksum;
  logic signed [TILE_DEVIATION_BITS-1:0] tile_deviation;
  always_ff @(posedge clock) begin
    if (clear) tile_checksum <= 0;
    else if (take_operands) tile_checksum <= tile_checksum + weight_sum * input_sum;
    if (start) tile_deviation <= -tile_checksum;
    else if (take_output) tile_deviation <= tile_deviation + settled;
  end
  assign alarm = checksums && (tile_deviation > tile_threshold || tile_deviation < -tile_threshold);

  wire signed [LINE_DEVIATION_BITS-1:0] row_deviations[0:ROWS-1];
  wire signed [LINE_DEVIATION_BITS-1:0] column_deviations[0:COLUMNS-1];

  for (genvar r = 0; r < ROWS; r++) begin : each_row
    wire signed [WEIGHT_BITS-1:0] operand = $signed(weight_codes[8*r+:8]) - weight_zero_point;
    logic signed [LINE_CHECKSUM_BITS-1:0] checksum;
    logic signed [LINE_DEVIATION_BITS-1:0] deviation;
    always_ff @(posedge clock) begin
      if (clear) checksum <= 0;
      else if (take_operands) checksum <= checksum + operand * input_sum;
      if (start) deviation <= -checksum;
      else if (take_output && row == r) deviation <= deviation + settled;
    end
    assign weight_sums[r+1] = weight_sums[r] + operand;
    assign row_deviations[r] = deviation;
    assign faulty_rows[r] = alarm && !weighted && (deviation > line_threshold || deviation < -line_threshold);
  end

  for (genvar c = 0; c < COLUMNS; c++) begin : each_column
    wire signed [INPUT_BITS-1:0] operand = $signed(input_codes[8*c+:8]) - input_zero_point;
    logic signed [LINE_CHECKSUM_BITS-1:0] checksum;
    logic signed [LINE_DEVIATION_BITS-1:0] deviation;
    always_ff @(posedge clock) begin
      if (clear) checksum <= 0;
      else if (take_operands) checksum <= checksum + weight_sum * operand;
      if (start) deviation <= -checksum;
      else if (take_output && column == c) deviation <= deviation + settled;
    end
    assign input_sums[c+1] = input_sums[c] + operand;
    assign column_deviations[c] = deviation;
    assign faulty_columns[c] = alarm && (deviation > line_threshold || deviation < -line_threshold);
  end

  wire signed [31:0] clamped = value < lowest ? lowest : value > highest ? highest : value;
  wire signed [31:0] given_up =
      uncorrectable == IGNORE ? value :
      uncorrectable == ZERO ? blank : uncorrectable == RECOMPUTE ? recomputed : clamped;

  wire is_wild = uncorrectable == RECOMPUTE && (recomputed < plausible_lowest || recomputed > plausible_highest);
  assign out_of_range = range_test && (value < lowest || value > highest);
  assign settled = !out_of_range ? value : is_wild ? blank : given_up;

  // A suspect is rebuilt from a line on which it is the only one.
  wire is_suspect = faulty_rows[row] && faulty_columns[column];
  wire has_one_row = (faulty_rows & (faulty_rows - 1'b1)) == 0;
  wire has_one_column = (faulty_columns & (faulty_columns - 1'b1)) == 0;
  wire signed [31:0] error = has_one_row ? column_deviations[column] : row_deviations[row];
  assign repaired = !is_suspect ? value : has_one_row || has_one_column ? value - error : given_up;

  assign wants_recomputation =
      uncorrectable == RECOMPUTE && (take_output ? out_of_range : is_suspect && !has_one_row && !has_one_column);
endmodule
