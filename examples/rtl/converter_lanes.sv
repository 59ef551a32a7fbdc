// Converters side by side, for Verilator: a call of eval() costs more than a conversion does.
module converter_lanes #(
    parameter bit PLANT_FAULT = 0,
    parameter int LANES = 64
) (
    input  wire [31:0] values  [LANES],
    input  wire        saturate,
    output wire [ 7:0] codes   [LANES]
);
  for (genvar i = 0; i < LANES; i++) begin : lane
    f32_to_e4m3 #(PLANT_FAULT) convert (.value(values[i]), .saturate, .code(codes[i]));
  end
endmodule
