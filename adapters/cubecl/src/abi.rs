//! The structures of `mxconform/adapter.h`, ABI version 1.

use std::ffi::{c_char, c_void};

pub const ABI_VERSION: u32 = 1;
const MAX_OPERANDS: usize = 8;

#[repr(C)]
pub struct Tensor {
    pub data: *mut c_void,
    pub rows: usize,
    pub columns: usize,
    pub row_stride: usize,
    pub column_stride: usize,
    pub item_type: u32,
    pub storage: *mut c_void,
    pub storage_bytes: usize,
}

#[repr(C)]
pub struct Call {
    pub length: usize,
    pub input_count: usize,
    pub output_count: usize,
    pub inputs: [Tensor; MAX_OPERANDS],
    pub outputs: [Tensor; MAX_OPERANDS],
}

/// The constants that a library publishes. They arrive as NaN, and those left so are not judged.
#[repr(C)]
pub struct Limits {
    pub bits: f64,
    pub exponent_bits: f64,
    pub mantissa_bits: f64,
    pub bias: f64,
    pub emax: f64,
    pub emin: f64,
    pub largest: f64,
    pub lowest: f64,
    pub smallest_normal: f64,
    pub smallest_subnormal: f64,
    pub epsilon: f64,
    pub largest_code: f64,
    pub nan_code: f64,
    pub infinity_code: f64,
    pub has_nan: f64,
    pub has_infinity: f64,
}

#[repr(C)]
#[derive(Default)]
pub struct Extent {
    pub multiple: usize,
    pub most: usize,
}

#[repr(C)]
#[derive(Default)]
pub struct Shapes {
    pub rows: Extent,
    pub length: Extent,
    pub columns: Extent,
    pub alignment: usize,
    pub contiguous: u32,
}

#[repr(C)]
#[derive(Default)]
pub struct Operation {
    pub name: *const c_char,
    pub not_offered: *const c_char,
    pub engine: *const c_char,
    pub signature: *const c_char,
    pub batch: usize,
    pub shapes: Shapes,
    pub context: *mut c_void,
    pub run: Option<unsafe extern "C" fn(*mut c_void, *const Call) -> *const c_char>,
    pub sweep: *const c_void,
    pub scale_offset: *const c_void,
}

#[repr(C)]
#[derive(Default)]
pub struct Adapter {
    pub abi_version: u32,
    pub name: *const c_char,
    pub version: *const c_char,
    pub unavailable: *const c_char,
    pub device_count: u32,
    pub operation_count: usize,
    pub operations: *const Operation,
    pub fact_count: usize,
    pub facts: *const c_void,
    pub variant_count: usize,
    pub variants: *const c_void,
}
