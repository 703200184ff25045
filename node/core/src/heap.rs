//! Giving memory back to the system. glibc keeps what is freed, and after an import that is most of the process.

/// Call it before any thread starts.
///
/// With one arena, the workers of an import wait for each other. Only the first can be trimmed to its
/// end on request, so the thresholds are fixed: left alone, they rise until the others keep tens of megabytes.
pub fn prepare() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code, reason = "mallopt has no safe wrapper")]
    // SAFETY: it takes no pointers.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 4);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
    }
}

pub fn release() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code, reason = "malloc_trim has no safe wrapper")]
    // SAFETY: it takes no pointers and may be called from any thread at any time.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Unmaps the program's code, of which an idle node runs little. It comes back from the page cache as it is needed.
pub fn release_code() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code, reason = "madvise has no safe wrapper")]
    // SAFETY: the linker's two symbols bound read-only pages of the executable, which read the same when mapped again.
    unsafe {
        unsafe extern "C" {
            static __executable_start: u8;
            static etext: u8;
        }
        let (start, page) = (&raw const __executable_start, rustix::param::page_size());
        let len = ((&raw const etext).addr() - start.addr()) / page * page;
        libc::madvise(start.cast_mut().cast(), len, libc::MADV_DONTNEED);
    }
}
