//! Moving bytes across the boundary. They are copied before the call returns: JavaScript may change, detach or
//! free its memory at any time after it. Another thread may write to a `SharedArrayBuffer` even
//! during the call, so no plain reference is ever made to one.

use bytes::Bytes;
use napi::bindgen_prelude::{FromNapiValue, TypeName, ValidateNapiValue};
use napi::{Env, Error, Result, Status, ValueType, check_status, sys};
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// Up to this many UTF-16 units, reserving for the worst case beats measuring the text first.
const MAX_UNMEASURED: usize = 32 * 1024;

// d.ts: type Source = string | Uint8Array
/// An argument, mostly a string or a `Uint8Array`. It is valid during the call that received it.
#[derive(Clone, Copy)]
pub struct Source {
    pub(super) env: sys::napi_env,
    pub(super) value: sys::napi_value,
}

impl FromNapiValue for Source {
    unsafe fn from_napi_value(env: sys::napi_env, value: sys::napi_value) -> Result<Self> {
        Ok(Self { env, value })
    }
}

impl TypeName for Source {
    fn type_name() -> &'static str {
        "string | Uint8Array"
    }

    fn value_type() -> ValueType {
        ValueType::Unknown
    }
}

impl ValidateNapiValue for Source {}

type Encoder = unsafe fn(sys::napi_env, sys::napi_value, *mut std::ffi::c_char, usize, *mut usize) -> sys::napi_status;

impl Source {
    pub fn number(self) -> Result<f64> {
        // SAFETY: the value is alive during this call.
        unsafe { f64::from_napi_value(self.env, self.value) }
    }

    /// The length of a string in UTF-16 units, which V8 knows without reading it.
    fn text_length(self) -> Option<usize> {
        let mut length = 0;
        // SAFETY: the value is alive during this call, and a null buffer only asks for the length.
        let status = unsafe { sys::napi_get_value_string_latin1(self.env, self.value, null_mut(), 0, &mut length) };
        (status == sys::Status::napi_ok).then_some(length)
    }

    fn utf8_length(self) -> Result<usize> {
        let mut length = 0;
        // SAFETY: as in `text_length`.
        check_status!(unsafe { sys::napi_get_value_string_utf8(self.env, self.value, null_mut(), 0, &mut length) })?;
        Ok(length)
    }

    fn encode(self, encoder: Encoder, most: usize, out: &mut Vec<u8>) -> Result<()> {
        if most == 0 {
            return Ok(());
        }
        // N-API ends the text with a zero.
        out.try_reserve(most + 1).map_err(|error| Error::from_reason(error.to_string()))?;
        let mut written = 0;
        // SAFETY: the spare capacity holds `most + 1` bytes, and N-API reports how many of them it has initialised.
        unsafe {
            check_status!(encoder(
                self.env,
                self.value,
                out.spare_capacity_mut().as_mut_ptr().cast(),
                most + 1,
                &mut written
            ))?;
            out.set_len(out.len() + written);
        }
        Ok(())
    }

    /// Appends a string as Latin-1.
    pub fn append_latin1(self, out: &mut Vec<u8>) -> Result<()> {
        let length = self.text_length().ok_or_else(|| Error::new(Status::InvalidArg, "expected a string"))?;
        self.encode(sys::napi_get_value_string_latin1, length, out)
    }

    /// Appends a string as UTF-8, or bytes as they are.
    pub fn append(self, out: &mut Vec<u8>) -> Result<()> {
        self.append_unless_over(usize::MAX, out).map(drop)
    }

    /// The same, but a `Uint8Array` of more than `limit` bytes that is not shared is left where it is.
    /// False if it was.
    pub fn append_unless_over(self, limit: usize, out: &mut Vec<u8>) -> Result<bool> {
        match self.text_length() {
            Some(units) if units <= MAX_UNMEASURED => self.encode(sys::napi_get_value_string_utf8, 3 * units, out)?,
            Some(_) => self.encode(sys::napi_get_value_string_utf8, self.utf8_length()?, out)?,
            None => match self.view()? {
                view if view.length > limit && !view.is_shared => return Ok(false),
                view => view.append(out)?,
            },
        }
        Ok(true)
    }

    /// Lends a string as UTF-8, or the bytes of an `ArrayBuffer` or a `Uint8Array`. `action` must not
    /// call into JavaScript.
    pub fn with_data<T>(self, action: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let view = if is_array_buffer(self.env, self.value)? {
            let (mut data, mut length) = (null_mut(), 0);
            // SAFETY: the value is alive during this call.
            check_status!(unsafe { sys::napi_get_arraybuffer_info(self.env, self.value, &mut data, &mut length) })?;
            Some(if data.is_null() { View::EMPTY } else { View { data: data.cast(), length, is_shared: false } })
        } else {
            self.text_length().is_none().then(|| self.view()).transpose()?
        };
        match view {
            Some(View { data, length, is_shared: false }) => {
                // SAFETY: only this thread's JavaScript can reach the memory, and it is not running.
                Ok(action(unsafe { std::slice::from_raw_parts(data, length) }))
            }
            _ => with_scratch(|scratch| self.append(scratch).map(|()| action(scratch))),
        }
    }

    /// A copy of a `Uint8Array`.
    pub fn to_vec(self) -> Result<Vec<u8>> {
        let mut copy = Vec::new();
        self.view()?.append(&mut copy).map(|()| copy)
    }

    /// Lends the memory of a `Uint8Array` that is not shared. `action` must not call into JavaScript.
    pub fn with_bytes<T>(self, action: impl FnOnce(&mut [u8]) -> T) -> Result<T> {
        let View { data, length, is_shared } = self.view()?;
        if is_shared {
            return Err(Error::new(Status::InvalidArg, "expected memory that is not shared"));
        }
        // SAFETY: only this thread's JavaScript can reach the memory, and it is not running.
        Ok(action(unsafe { std::slice::from_raw_parts_mut(data, length) }))
    }

    fn view(self) -> Result<View> {
        let (mut kind, mut length, mut data, mut buffer) = (0, 0, null_mut(), null_mut());
        // SAFETY: the value is alive during this call, and N-API skips the null out-parameter.
        let status = unsafe {
            sys::napi_get_typedarray_info(
                self.env,
                self.value,
                &mut kind,
                &mut length,
                &mut data,
                &mut buffer,
                null_mut(),
            )
        };
        if status != sys::Status::napi_ok || kind != sys::TypedarrayType::uint8_array {
            return Err(Error::new(Status::InvalidArg, "expected a string or a Uint8Array"));
        }
        if length == 0 || data.is_null() {
            return Ok(View::EMPTY);
        }
        Ok(View { data: data.cast(), length, is_shared: !is_array_buffer(self.env, buffer)? })
    }
}

/// False for a shared one.
fn is_array_buffer(env: sys::napi_env, value: sys::napi_value) -> Result<bool> {
    let mut answer = false;
    // SAFETY: the value is alive during this call, and this only reads its type.
    check_status!(unsafe { sys::napi_is_arraybuffer(env, value, &mut answer) })?;
    Ok(answer)
}

/// The memory of a `Uint8Array`. The pointer is not null, and is valid until JavaScript runs again.
struct View {
    data: *mut u8,
    length: usize,
    is_shared: bool,
}

impl View {
    const EMPTY: Self = Self { data: NonNull::dangling().as_ptr(), length: 0, is_shared: false };

    fn append(self, out: &mut Vec<u8>) -> Result<()> {
        let View { data, length, is_shared } = self;
        out.try_reserve(length).map_err(|error| Error::from_reason(error.to_string()))?;
        if is_shared {
            // SAFETY: the memory is valid during this call, and atomics allow for other threads' writes.
            let bytes = unsafe { std::slice::from_raw_parts(data.cast::<AtomicU8>(), length) };
            out.extend(bytes.iter().map(|byte| byte.load(Relaxed)));
        } else {
            // SAFETY: only this thread's JavaScript can reach the memory, and it is not running.
            out.extend_from_slice(unsafe { std::slice::from_raw_parts(data, length) });
        }
        Ok(())
    }
}

/// A new `Buffer` of the pieces. Its memory is V8's own, since Node lets no other be transferred to a worker.
pub fn joined_buffer(env: &Env, pieces: &[Bytes]) -> Result<sys::napi_value> {
    let (length, mut data, mut buffer) = (pieces.iter().map(Bytes::len).sum(), null_mut(), null_mut());
    // SAFETY: `env` is that of the running call.
    check_status!(unsafe { sys::napi_create_buffer(env.raw(), length, &mut data, &mut buffer) })?;
    let mut next = data.cast::<u8>();
    for piece in pieces.iter().filter(|piece| !piece.is_empty()) {
        // SAFETY: the buffer is new, and as long as all the pieces together.
        unsafe {
            next.copy_from_nonoverlapping(piece.as_ptr(), piece.len());
            next = next.add(piece.len());
        }
    }
    Ok(buffer)
}

const KEPT_CAPACITY: usize = 8 * MAX_UNMEASURED;

/// Lends an empty buffer.
fn with_scratch<T>(action: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    thread_local!(static SCRATCH: std::cell::RefCell<Vec<u8>> = const { std::cell::RefCell::new(Vec::new()) });
    SCRATCH.with_borrow_mut(|scratch| {
        scratch.clear();
        let outcome = action(scratch);
        if scratch.capacity() > KEPT_CAPACITY {
            *scratch = Vec::new();
        }
        outcome
    })
}

/// Builds bytes in a scratch buffer, so that the result is allocated once and at its true size.
pub fn collect(fill: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<Vec<u8>> {
    with_scratch(|scratch| {
        fill(scratch)?;
        Ok(if scratch.capacity() > KEPT_CAPACITY { std::mem::take(scratch) } else { scratch.clone() })
    })
}
