// Gives the quantizer the rows of `mxconform vectors`, and writes a table for `mxconform check`.
module quantize_tb;
  parameter bit PLANT_FAULT = 0;
  parameter int ROWS = 2000;

  logic [32*32-1:0] values;
  logic [7:0] expected_scale, scale_mask;
  logic [32*8-1:0] expected, mask;
  logic [32*32+8+8+32*8+32*8-1:0] rows[ROWS];
  wire [7:0] scale;
  wire [32*8-1:0] codes;
  mxfp8_quantize #(PLANT_FAULT) quantizer (.values, .scale, .codes);

  string vectors, outputs;
  int table_file, wrong = 0;
  initial begin
    if (!$value$plusargs("vectors=%s", vectors) || !$value$plusargs("outputs=%s", outputs))
      $fatal(1, "give +vectors=FILE and +outputs=FILE");
    $readmemh(vectors, rows, 0, ROWS - 1);
    table_file = $fopen(outputs, "w");
    $fdisplay(table_file, "input,scale,output");
    // Rows past the end of a shorter file stay unknown.
    for (int i = 0; i < ROWS && rows[i] !== 'x; i++) begin
      {values, expected_scale, scale_mask, expected, mask} = rows[i];
      #1 $fdisplay(table_file, "0x%h,0x%h,0x%h", values, scale, codes);
      if ({scale & scale_mask, codes & mask} !== {expected_scale & scale_mask, expected & mask})
        wrong++;
    end
    $fclose(table_file);
    $display("%0d rows differ under their masks", wrong);
  end
endmodule
