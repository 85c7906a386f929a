//! The allocator, and the lifetime of the library that holds it.
//!
//! mimalloc, because a request allocates on one thread and frees on another, which the system
//! allocators do slowly. Any thread may be the first to load the addon, and may end before the
//! others. mimalloc 3.3 then gave that thread's dismantled heap to the next thread with its id, so
//! a change of version must pass `__test__/core/loading.test.js`.

use crate::engine::content::compression::set_purge;
use mimalloc::{MiMalloc, sys};

/// In KiB. By default only whole huge pages are returned, and a few live blocks hold tens of them.
const MIN_PURGE_SIZE: std::ffi::c_long = 64;

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// Called by each thread that loads the addon.
pub fn set_up() {
    // Node unloads an addon with the last worker that uses it, but the engine's threads and the
    // allocator's thread destructors may still run after that.
    napi::bindgen_prelude::retain_current_module_for_unload_safety();
    // SAFETY: an option is an atomic number. A value from the environment is kept.
    unsafe { sys::mi_option_set_default(sys::mi_option_arena_purge_min_size, MIN_PURGE_SIZE) };
    // SAFETY: it takes no argument, and any thread may call it at any time.
    set_purge(|| unsafe { sys::mi_arenas_purge() });
}
