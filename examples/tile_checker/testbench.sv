// Runs one layer's vectors through tile_checker, from the folder that `abft export --vectors` wrote.
// +t1=N, +t2=N, +lowest=N and +highest=N move that setting by N steps, which the vectors should then catch.
module testbench;
  import abft_config_pkg::*;

  parameter int LAYER = 0;
  localparam int ROWS = abft_tile_rows(LAYER);
  localparam int COLUMNS = abft_tile_columns(LAYER);
  localparam int K = abft_k(LAYER);
  localparam int CELLS = ROWS * COLUMNS;
  localparam int FLAGS = 1 + ROWS + COLUMNS + CELLS;

  logic signed [7:0] weights[0:ROWS*K-1], inputs[0:K*COLUMNS-1];
  logic signed [31:0] outputs[0:VECTOR_CASES*CELLS-1];
  logic signed [31:0] expected_settled[0:VECTOR_CASES*CELLS-1], expected_repaired[0:VECTOR_CASES*CELLS-1];
  logic [3:0] expected_flags[0:VECTOR_CASES*FLAGS-1];
  logic signed [31:0] exact[0:CELLS-1], buffer[0:CELLS-1];

  logic clock = 0, clear = 0, take_operands = 0, start = 0, take_output = 0;
  logic range_test, checksums, weighted, checks_repairs;
  logic [1:0] uncorrectable;
  logic signed [7:0] weight_zero_point, input_zero_point;
  logic signed [63:0] tile_threshold, line_threshold;
  logic signed [31:0] lowest, highest, plausible_lowest, plausible_highest, blank, value;
  logic [8*ROWS-1:0] weight_codes, next_weights;
  logic [8*COLUMNS-1:0] input_codes, next_inputs;
  logic [15:0] row = 0, column = 0;
  wire out_of_range, wants_recomputation, alarm;
  wire signed [31:0] settled, repaired;
  wire [ROWS-1:0] faulty_rows;
  wire [COLUMNS-1:0] faulty_columns;

  // The array recomputes only when it is asked to.
  wire signed [31:0] recomputed = wants_recomputation ? exact[row*COLUMNS+column] : 32'sh5a5a5a5a;

  tile_checker #(
      .ROWS(ROWS),
      .COLUMNS(COLUMNS),
      .WEIGHT_BITS(abft_weight_bits(LAYER)),
      .INPUT_BITS(abft_input_bits(LAYER)),
      .WEIGHT_SUM_BITS(abft_tile_weight_sum_bits(LAYER)),
      .INPUT_SUM_BITS(abft_tile_input_sum_bits(LAYER)),
      .LINE_CHECKSUM_BITS(abft_line_checksum_bits(LAYER)),
      .LINE_DEVIATION_BITS(abft_line_deviation_bits(LAYER)),
      .TILE_CHECKSUM_BITS(abft_tile_checksum_bits(LAYER)),
      .TILE_DEVIATION_BITS(abft_tile_deviation_bits(LAYER))
  ) under_test (.*);

  int mismatches = 0;
  int test;

  function automatic int offset(input string option);
    int steps;
    offset = $value$plusargs(option, steps) ? steps : 0;
  endfunction

  task automatic tick;
    #1 clock = 1;
    #1 clock = 0;
  endtask

  task automatic compare(input string what, input logic signed [31:0] found, input logic signed [31:0] expected);
    if (found !== expected) begin
      if (mismatches == 0) $display("Case %0d: %s is %0d, and should be %0d.", test, what, found, expected);
      mismatches++;
    end
  endtask

  task automatic load_settings;
    range_test = abft_range_test(LAYER);
    checksums = abft_checksums(LAYER);
    weighted = abft_weighted(LAYER);
    checks_repairs = !abft_guided(LAYER) && !weighted;
    uncorrectable = abft_uncorrectable(LAYER);
    weight_zero_point = abft_weight_zero_point(LAYER);
    input_zero_point = abft_input_zero_point(LAYER);
    tile_threshold = abft_tile_threshold(LAYER) + offset("t1=%d");
    line_threshold = abft_line_threshold(LAYER) + offset("t2=%d");
    lowest = abft_lowest(LAYER) + offset("lowest=%d");
    highest = abft_highest(LAYER) + offset("highest=%d");
    blank = abft_blank(LAYER);
    plausible_lowest = abft_plausible_lowest(LAYER);
    plausible_highest = abft_plausible_highest(LAYER);
  endtask

  // The testbench also stands in for the array, and so multiplies the operands itself.
  task automatic feed_operands;
    int w, x;
    for (int at = 0; at < CELLS; at++) exact[at] = 0;
    clear = 1;
    tick();
    clear = 0;
    take_operands = 1;
    for (int k = 0; k < K; k++) begin
      for (int r = 0; r < ROWS; r++) next_weights[8*r+:8] = weights[r*K+k];
      for (int c = 0; c < COLUMNS; c++) next_inputs[8*c+:8] = inputs[k*COLUMNS+c];
      for (int at = 0; at < CELLS; at++) begin
        w = weights[at/COLUMNS*K+k] - weight_zero_point;
        x = inputs[k*COLUMNS+at%COLUMNS] - input_zero_point;
        exact[at] = exact[at] + w * x;
      end
      weight_codes = next_weights;
      input_codes = next_inputs;
      tick();
    end
    take_operands = 0;
  endtask

  task automatic present(input int at, input logic signed [31:0] output_value);
    row = at / COLUMNS;
    column = at % COLUMNS;
    value = output_value;
    #1;
  endtask

  task automatic run_case;
    start = 1;
    tick();
    start = 0;
    take_output = 1;
    for (int at = 0; at < CELLS; at++) begin
      present(at, outputs[test*CELLS+at]);
      compare("a range flag", out_of_range, expected_flags[test*FLAGS+1+ROWS+COLUMNS+at]);
      compare("a settled output", settled, expected_settled[test*CELLS+at]);
      buffer[at] = settled;
      tick();
    end
    take_output = 0;
    compare("the alarm", alarm, expected_flags[test*FLAGS]);
    for (int r = 0; r < ROWS; r++) compare("a row's flag", faulty_rows[r], expected_flags[test*FLAGS+1+r]);
    for (int c = 0; c < COLUMNS; c++)
      compare("a column's flag", faulty_columns[c], expected_flags[test*FLAGS+1+ROWS+c]);
    for (int at = 0; checks_repairs && at < CELLS; at++) begin
      present(at, buffer[at]);
      compare("a repaired output", repaired, expected_repaired[test*CELLS+at]);
    end
  endtask

  initial begin
    $readmemh($sformatf("layer_%0d_weights.hex", LAYER), weights);
    $readmemh($sformatf("layer_%0d_inputs.hex", LAYER), inputs);
    $readmemh($sformatf("layer_%0d_outputs.hex", LAYER), outputs);
    $readmemh($sformatf("layer_%0d_settled.hex", LAYER), expected_settled);
    $readmemh($sformatf("layer_%0d_repaired.hex", LAYER), expected_repaired);
    $readmemh($sformatf("layer_%0d_alarms.hex", LAYER), expected_flags);
    if ($isunknown(expected_flags[VECTOR_CASES*FLAGS-1])) $fatal(1, "The vectors are missing, or too short.");
    load_settings();
    feed_operands();
    for (test = 0; test < VECTOR_CASES; test++) run_case();
    if (mismatches > 0) $fatal(1, "FAIL: %0d mismatches.", mismatches);
    if (checks_repairs) $display("PASS: alarms and repairs.");
    else $display("PASS: alarms, and the range test's repairs.");
    $finish;
  end
endmodule
