//! CubeCL's host types, and the constants that its kernels are generated from.

mod abi;
mod library;

use std::ffi::c_void;

use cubecl_common::{e2m1, e2m1x2, e2m3, e3m2, e4m3, e5m2, ue8m0};
use cubecl_ir::types::Fp8Format;

use abi::Adapter;
use library::Library;

/// The types share method names but no trait.
macro_rules! add_conversions {
    ($lib:ident, $type:ident, $element:literal, $mode:literal) => {
        $lib.add(concat!("encode/f64/", $element, $mode), |x| {
            $type::from_f64(x).to_bits()
        });
        $lib.add(concat!("encode/f32/", $element, $mode), |x| {
            $type::from_f32(x).to_bits()
        });
        $lib.add(concat!("decode/", $element, "/f64"), |code| {
            $type::from_bits(code).to_f64()
        });
        $lib.add(concat!("decode/", $element, "/f32"), |code| {
            $type::from_bits(code).to_f32()
        });
    };
}

/// These constants follow `f32`'s: exponents are one high, and digits count the implicit one.
macro_rules! add_fp8_limits {
    ($lib:ident, $type:ident) => {
        $lib.add_limits(concat!("limits/", stringify!($type)), |limits| {
            limits.mantissa_bits = f64::from($type::MANTISSA_DIGITS - 1);
            limits.emax = f64::from($type::MAX_EXP - 1);
            limits.emin = f64::from($type::MIN_EXP - 1);
            limits.largest = $type::MAX.to_f64();
            limits.lowest = $type::MIN.to_f64();
            limits.smallest_normal = $type::MIN_POSITIVE.to_f64();
            limits.epsilon = $type::EPSILON.to_f64();
            limits.largest_code = $type::MAX.to_bits().into();
            limits.nan_code = $type::NAN.to_bits().into();
        });
    };
}

fn add_extremes(lib: &mut Library, name: &str, lowest: f64, largest: f64) {
    lib.add_limits(name, move |limits| {
        limits.lowest = lowest;
        limits.largest = largest;
    });
}

fn add_ir_limits(lib: &mut Library, name: &str, format: Fp8Format) {
    lib.add_limits(name, move |limits| {
        limits.exponent_bits = format.exponent_bits().into();
        limits.mantissa_bits = format.mantissa_bits().into();
        limits.bias = format.bias().into();
        limits.largest = format.max_value().into();
        limits.smallest_normal = format.min_normal().into();
        limits.largest_code = format.max_code().into();
        limits.nan_code = format.nan_code().into();
        limits.has_infinity = format.has_infinity().into();
        if format != Fp8Format::UE8M0 {
            limits.smallest_subnormal = format.subnormal_step().into();
        }
    });
}

fn encode_pairs(values: &[f32], codes: &mut [u8]) {
    for (pair, codes) in e2m1x2::from_f32_slice(values)
        .iter()
        .zip(codes.chunks_mut(2))
    {
        let halves = [pair.to_bits() & 0xF, pair.to_bits() >> 4];
        codes.copy_from_slice(&halves[..codes.len()]);
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn mxconform_entry(_request: *const c_void) -> *const Adapter {
    let mut lib = Library::default();
    add_conversions!(lib, e4m3, "e4m3", "/sat");
    add_conversions!(lib, e5m2, "e5m2", "/sat");
    add_conversions!(lib, e2m1, "e2m1", "/sat");
    add_conversions!(lib, ue8m0, "e8m0", "/sat:round=nearest");
    lib.add_batch("encode/f32/e2m1/sat:as=x2", encode_pairs);

    add_fp8_limits!(lib, e4m3);
    add_fp8_limits!(lib, e5m2);
    add_extremes(&mut lib, "limits/e2m3", e2m3::MIN, e2m3::MAX);
    add_extremes(&mut lib, "limits/e3m2", e3m2::MIN, e3m2::MAX);
    add_extremes(
        &mut lib,
        "limits/e2m1",
        e2m1::MIN.to_f64(),
        e2m1::MAX.to_f64(),
    );
    add_extremes(
        &mut lib,
        "limits/e8m0",
        ue8m0::MIN.to_f64(),
        ue8m0::MAX.to_f64(),
    );
    add_ir_limits(&mut lib, "limits/e4m3:as=ir", Fp8Format::E4M3);
    add_ir_limits(&mut lib, "limits/e5m2:as=ir", Fp8Format::E5M2);
    add_ir_limits(&mut lib, "limits/e8m0:as=ir", Fp8Format::UE8M0);
    lib.publish("cubecl", env!("CARGO_PKG_VERSION"))
}
