// Gives the converter the rows of `mxconform vectors`, and writes a table for `mxconform check`.
module encode_tb;
  parameter bit PLANT_FAULT = 0;
  parameter int ROWS = 2000;

  logic [31:0] value;
  logic [7:0] expected, mask;
  logic [32+8+8-1:0] rows[ROWS];
  wire [7:0] code;
  f32_to_e4m3 #(PLANT_FAULT) converter (.value, .saturate(1'b1), .code);

  string vectors, outputs;
  int table_file, wrong = 0;
  initial begin
    if (!$value$plusargs("vectors=%s", vectors) || !$value$plusargs("outputs=%s", outputs))
      $fatal(1, "give +vectors=FILE and +outputs=FILE");
    $readmemh(vectors, rows, 0, ROWS - 1);
    table_file = $fopen(outputs, "w");
    $fdisplay(table_file, "input,output");
    // Rows past the end of a shorter file stay unknown.
    for (int i = 0; i < ROWS && rows[i] !== 'x; i++) begin
      {value, expected, mask} = rows[i];
      #1 $fdisplay(table_file, "0x%h,0x%h", value, code);
      if ((code & mask) !== (expected & mask)) wrong++;
    end
    $fclose(table_file);
    $display("%0d rows differ under their masks", wrong);
  end
endmodule
