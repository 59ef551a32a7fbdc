// One float32 to one E4M3 element, with ties to even (OFP8 5.2.1). Combinational.
module f32_to_e4m3 #(
    // Leaves the input's last bit out of the sticky bit, so a value just above a tie passes for one.
    parameter bit PLANT_FAULT = 0
) (
    input  wire [31:0] value,
    input  wire        saturate,  // overflow gives the largest value, and not NaN
    output wire [ 7:0] code
);
  localparam bit [7:0] BiasDifference = 127 - 7;
  localparam bit [6:0] Largest = 7'h7e;  // 448
  localparam bit [6:0] NaN = 7'h7f;

  wire [ 7:0] exponent = value[30:23];
  wire [22:0] fraction = {value[22:1], PLANT_FAULT ? 1'b0 : value[0]};
  wire        is_nan = value[30:0] > 31'h7f800000;

  // Below the smallest normal element the significand moves right. Five places on, every value
  // rounds to zero, so float32's zeros and subnormals need no path of their own.
  wire        is_normal = exponent > BiasDifference;
  wire [ 7:0] field = is_normal ? exponent - BiasDifference : 8'd0;
  wire [ 7:0] places = is_normal ? 8'd0 : BiasDifference + 8'd1 - exponent;
  wire [27:0] aligned = 28'({1'b1, fraction, 5'd0} >> (places > 8'd5 ? 8'd5 : places));

  wire [ 2:0] mantissa = aligned[27:25];
  wire        guard = aligned[24];
  wire        sticky = |aligned[23:0];
  wire        round_up = guard && (sticky || mantissa[0]);

  // Round with no limit on the exponent, and only then test for overflow. Inf overflows too.
  wire [10:0] rounded = {field, mantissa} + 11'(round_up);
  wire        overflows = rounded > 11'(Largest);

  assign code = {value[31], !overflows ? rounded[6:0] : saturate && !is_nan ? Largest : NaN};
endmodule
