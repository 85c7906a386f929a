//! Functions without the bookkeeping of `#[napi]`, which tracks the class instances that a call
//! borrows. For a call that every request makes, that is a third of its cost.

use super::values::Source;
use napi::bindgen_prelude::{Function, ToNapiValue};
use napi::{Env, Error, JsError, Result, sys};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

pub trait Plain<const ARGUMENTS: usize> {
    type Output: ToNapiValue;

    fn call(arguments: [Source; ARGUMENTS]) -> Result<Self::Output>;
}

pub fn function<const ARGUMENTS: usize, P: Plain<ARGUMENTS>>(env: &Env) -> Result<Function<'_, (), ()>> {
    env.create_function("", enter::<ARGUMENTS, P>)
}

unsafe extern "C" fn enter<const ARGUMENTS: usize, P: Plain<ARGUMENTS>>(
    env: sys::napi_env,
    call: sys::napi_callback_info,
) -> sys::napi_value {
    let (mut count, mut values) = (ARGUMENTS, [null_mut(); ARGUMENTS]);
    // SAFETY: `values` has room for `count`, and N-API fills up missing arguments with `undefined`.
    unsafe { sys::napi_get_cb_info(env, call, &mut count, values.as_mut_ptr(), null_mut(), null_mut()) };
    let outcome = catch_unwind(AssertUnwindSafe(|| P::call(values.map(|value| Source { env, value }))))
        .unwrap_or_else(|_| Err(Error::from_reason("the engine panicked")));
    // SAFETY: `env` is that of the running call.
    unsafe {
        outcome.and_then(|output| P::Output::to_napi_value(env, output)).unwrap_or_else(|error| {
            JsError::from(error).throw_into(env);
            null_mut()
        })
    }
}
