// 32 float32 values to one MXFP8 block of E4M3 elements, as MX 6.3 recommends. Combinational.
// Each code lies at its value's position.
module mxfp8_quantize #(
    parameter bit PLANT_FAULT = 0
) (
    input  wire [32*32-1:0] values,
    output wire [      7:0] scale,
    output wire [ 32*8-1:0] codes
);
  localparam bit [7:0] ElementEmax = 8;

  function automatic [7:0] largest_exponent(input [32*32-1:0] block);
    largest_exponent = 0;
    for (int i = 0; i < 32; i++)
      if (block[32*i+23+:8] > largest_exponent) largest_exponent = block[32*i+23+:8];
  endfunction

  // value / 2^(scale_code - 127). It is exact, except that a quotient below float32's normal range
  // becomes zero, as its element would.
  function automatic [31:0] divide(input [31:0] value, input [7:0] scale_code);
    logic [23:0] significand;
    logic signed [9:0] exponent;
    significand = value[30:23] == 0 ? {value[22:0], 1'b0} : {1'b1, value[22:0]};
    exponent = 10'(value[30:23]) + 10'd127 - 10'(scale_code);
    // Under a small scale a subnormal input gives a normal quotient.
    for (int places = 16; places > 0; places /= 2) begin
      if (significand >> (24 - places) == 0) begin
        significand = significand << places;
        exponent = exponent - 10'(places);
      end
    end
    divide = {value[31], significand[23] && exponent > 0 ? {exponent[7:0], significand[22:0]} : 31'd0};
  endfunction

  // MX leaves open the scale of a block that holds Inf or NaN, and of one below the scales' range.
  wire [7:0] top = largest_exponent(values);
  assign scale = top == 8'hff ? 8'hff : top > ElementEmax ? top - ElementEmax : 8'd0;

  for (genvar i = 0; i < 32; i++) begin : element
    f32_to_e4m3 #(PLANT_FAULT) convert (
        .value(divide(values[32*i+:32], scale)),
        .saturate(1'b1),
        .code(codes[8*i+:8])
    );
  end
endmodule
