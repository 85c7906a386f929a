//! The few calls of libuv that are needed to lead a loop. They are looked up in the running
//! process, so that the addon also loads in a runtime that lacks them.

use napi::{Env, sys};
use std::ffi::{CStr, c_int, c_void};
use std::os::fd::RawFd;
use std::ptr::null_mut;
use std::sync::LazyLock;

// From `uv_handle_type` and `uv_poll_event`, which libuv 1 keeps stable.
const UV_POLL: c_int = 8;
const UV_PREPARE: c_int = 9;
const UV_READABLE: c_int = 1;

pub type RawHandle = *mut c_void;
pub type OnReadable = unsafe extern "C" fn(RawHandle, c_int, c_int);
pub type OnPrepare = unsafe extern "C" fn(RawHandle);
type RawLoop = *mut sys::uv_loop_s;

struct Library {
    handle_size: unsafe extern "C" fn(c_int) -> usize,
    unref: unsafe extern "C" fn(RawHandle),
    close: unsafe extern "C" fn(RawHandle, unsafe extern "C" fn(RawHandle)),
    poll_init: unsafe extern "C" fn(RawLoop, RawHandle, c_int) -> c_int,
    poll_start: unsafe extern "C" fn(RawHandle, c_int, OnReadable) -> c_int,
    poll_stop: unsafe extern "C" fn(RawHandle) -> c_int,
    prepare_init: unsafe extern "C" fn(RawLoop, RawHandle) -> c_int,
    prepare_start: unsafe extern "C" fn(RawHandle, OnPrepare) -> c_int,
    handle_get_loop: unsafe extern "C" fn(RawHandle) -> RawLoop,
    update_time: unsafe extern "C" fn(RawLoop),
}

/// # Safety
/// `F` must be the function pointer that `name` is.
unsafe fn find<F>(name: &CStr) -> Option<F> {
    // SAFETY: the name ends with a zero.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    // SAFETY: the caller vouches for the type.
    (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
}

// SAFETY: the fields have the types that `uv.h` declares.
static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| unsafe {
    Some(Library {
        handle_size: find(c"uv_handle_size")?,
        unref: find(c"uv_unref")?,
        close: find(c"uv_close")?,
        poll_init: find(c"uv_poll_init")?,
        poll_start: find(c"uv_poll_start")?,
        poll_stop: find(c"uv_poll_stop")?,
        prepare_init: find(c"uv_prepare_init")?,
        prepare_start: find(c"uv_prepare_start")?,
        handle_get_loop: find(c"uv_handle_get_loop")?,
        update_time: find(c"uv_update_time")?,
    })
});

/// A handle in this thread's event loop, which it does not keep alive. No callback follows its drop.
struct Handle(RawHandle, &'static Library);

impl Handle {
    fn new(
        env: &Env,
        kind: c_int,
        data: *const c_void,
        init: impl FnOnce(&Library, RawLoop, RawHandle) -> c_int,
    ) -> Option<Self> {
        let (library, mut event_loop) = (LIBRARY.as_ref()?, null_mut());
        // SAFETY: the memory has the size that libuv asks for, and every handle begins with its `data` pointer.
        unsafe {
            (sys::napi_get_uv_event_loop(env.raw(), &mut event_loop) == sys::Status::napi_ok).then_some(())?;
            let raw = libc::calloc(1, (library.handle_size)(kind));
            if raw.is_null() || init(library, event_loop, raw) != 0 {
                libc::free(raw);
                return None;
            }
            raw.cast::<*const c_void>().write(data);
            (library.unref)(raw);
            Some(Self(raw, library))
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: it is open, and libuv does not touch its memory after the callback.
        unsafe { (self.1.close)(self.0, libc::free) }
    }
}

/// The `data` that a callback's handle was made with.
///
/// # Safety
/// `handle` must be the argument of the running callback.
pub unsafe fn data_of(handle: RawHandle) -> *const c_void {
    // SAFETY: `Handle::new` has written it.
    unsafe { handle.cast::<*const c_void>().read() }
}

/// Watches a descriptor, which must outlive it.
pub struct Poll(Handle);

impl Poll {
    pub fn new(env: &Env, descriptor: RawFd, data: *const c_void) -> Option<Self> {
        // SAFETY: the loop and the handle's memory are valid.
        Handle::new(env, UV_POLL, data, |uv, event_loop, raw| unsafe { (uv.poll_init)(event_loop, raw, descriptor) })
            .map(Self)
    }

    pub fn start(&self, callback: OnReadable) {
        // SAFETY: it is an open poll handle.
        unsafe { (self.0.1.poll_start)(self.0.0, UV_READABLE, callback) };
    }

    pub fn stop(&self) {
        // SAFETY: it is an open poll handle.
        unsafe { (self.0.1.poll_stop)(self.0.0) };
    }
}

/// Calls back each time that the event loop is about to wait.
pub struct Prepare(Handle);

impl Prepare {
    pub fn start(env: &Env, data: *const c_void, callback: OnPrepare) -> Option<Self> {
        // SAFETY: the loop and the handle's memory are valid.
        let handle =
            Handle::new(env, UV_PREPARE, data, |uv, event_loop, raw| unsafe { (uv.prepare_init)(event_loop, raw) })?;
        // SAFETY: it is an open prepare handle.
        unsafe { (handle.1.prepare_start)(handle.0, callback) };
        Some(Self(handle))
    }

    /// libuv reckons its wait from the time before the callback, so a long one would make timers late.
    pub fn update_time(&self) {
        // SAFETY: it is an open handle, and this is the thread of its loop.
        unsafe { (self.0.1.update_time)((self.0.1.handle_get_loop)(self.0.0)) };
    }
}
