//! An adapter for mxconform. Put your own code in place of these FP4 conversions, and name each
//! operation after what it claims to do. The manual's operations.md lists the names.

mod abi;
#[allow(dead_code)]
mod library;

use std::ffi::c_void;

/// Counts the midpoints that x has passed. A tie goes to the even code.
fn to_e2m1(x: f32) -> u8 {
    let size = x.abs();
    let ties_down = [0.25, 1.25, 2.5, 5.0].map(|midpoint| u8::from(size > midpoint));
    let ties_up = [0.75, 1.75, 3.5].map(|midpoint| u8::from(size >= midpoint));
    let magnitude: u8 = ties_down.iter().chain(&ties_up).sum();
    (u8::from(x.is_sign_negative()) << 3) | magnitude
}

fn from_e2m1(code: u8) -> f32 {
    let size = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0][usize::from(code & 7)];
    if code >= 8 { -size } else { size }
}

#[unsafe(no_mangle)]
pub extern "C" fn mxconform_entry(_request: *const c_void) -> *const abi::Adapter {
    let mut lib = library::Library::default();
    lib.add("encode/f32/e2m1/sat", to_e2m1);
    lib.add("decode/e2m1/f32", from_e2m1);
    lib.publish("my-lib", env!("CARGO_PKG_VERSION"))
}
