//! Turns Rust closures into an adapter. `mxconform init rust` writes a copy, with `abi.rs`.

use std::ffi::{CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ptr, slice};

use crate::abi::{ABI_VERSION, Adapter, Call, Limits, Operation};

/// What an operand holds: `u8` for codes, `u16` for the bits of f16 and bf16.
pub trait Item: Copy + 'static {
    const NAME: &str;
}

macro_rules! items {
    ($($item:ty),*) => {$(
        impl Item for $item {
            const NAME: &str = stringify!($item);
        }
    )*};
}
items!(u8, u16, f32, f64);

#[derive(Default)]
pub struct Library {
    operations: Vec<Operation>,
}

impl Library {
    /// An `encode` or `decode`, one value at a time.
    pub fn add<In: Item, Out: Item>(&mut self, name: &str, convert: impl Fn(In) -> Out + 'static) {
        self.add_batch(name, move |inputs: &[In], outputs: &mut [Out]| {
            for (input, output) in inputs.iter().zip(outputs) {
                *output = convert(*input);
            }
        });
    }

    /// An `encode` or `decode`, a batch at a time.
    pub fn add_batch<In: Item, Out: Item>(
        &mut self,
        name: &str,
        convert: impl Fn(&[In], &mut [Out]) + 'static,
    ) {
        let signature = format!("value {} -> {}", In::NAME, Out::NAME);
        // SAFETY: mxconform refuses an operation whose name does not fit its signature, and gives
        // one that fits two separate, aligned columns of `length` items.
        self.push(name, &signature, move |call| unsafe {
            convert(
                slice::from_raw_parts(call.inputs[0].data.cast(), call.length),
                slice::from_raw_parts_mut(call.outputs[0].data.cast(), call.length),
            );
        });
    }

    pub fn add_limits(&mut self, name: &str, fill: impl Fn(&mut Limits) + 'static) {
        // SAFETY: the one output of `limits` is that structure.
        self.push(name, "limits -> f64", move |call| unsafe {
            fill(&mut *call.outputs[0].data.cast());
        });
    }

    /// What `mxconform_entry` returns. It must outlive the call, so nothing is freed.
    pub fn publish(self, name: &str, version: &str) -> *const Adapter {
        let operations = self.operations.leak();
        Box::leak(Box::new(Adapter {
            abi_version: ABI_VERSION,
            name: leak(name),
            version: leak(version),
            operation_count: operations.len(),
            operations: operations.as_ptr(),
            ..Adapter::default()
        }))
    }

    fn push<F: Fn(&Call) + 'static>(&mut self, name: &str, signature: &str, function: F) {
        self.operations.push(Operation {
            name: leak(name),
            signature: leak(signature),
            context: Box::into_raw(Box::new(function)).cast(),
            run: Some(run::<F>),
            ..Operation::default()
        });
    }
}

unsafe extern "C" fn run<F: Fn(&Call)>(context: *mut c_void, call: *const Call) -> *const c_char {
    // SAFETY: `push` made the context from an F, and mxconform passes a valid call.
    let (function, call) = unsafe { (&*context.cast::<F>(), &*call) };
    match catch_unwind(AssertUnwindSafe(|| function(call))) {
        Ok(()) => ptr::null(),
        Err(_) => c"it panicked; the message is on standard error".as_ptr(),
    }
}

fn leak(text: &str) -> *const c_char {
    CString::new(text).expect("a name holds no NUL").into_raw()
}
