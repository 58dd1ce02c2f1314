//! Letting go of the program's own pages during a long wait.
//!
//! Linux maps 64 KB of the executable around each page that is touched, so setting a wait up leaves nearly all of it
//! resident. The pages are clean, and any that is needed again comes back from the page cache.
#![allow(unsafe_code)]

use std::slice;

pub fn release_code_pages() {
    // SAFETY: the callback takes no data.
    unsafe { libc::dl_iterate_phdr(Some(release_first_object), std::ptr::null_mut()) };
}

unsafe extern "C" fn release_first_object(
    object: *mut libc::dl_phdr_info,
    _: usize,
    _: *mut libc::c_void,
) -> libc::c_int {
    // SAFETY: libc describes the executable first. Only whole pages of its read-only segments are dropped, which
    // hold nothing that the file does not.
    unsafe {
        let (object, page) = (&*object, libc::sysconf(libc::_SC_PAGESIZE) as usize);
        let segments = slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into());
        for segment in segments.iter().filter(|each| each.p_type == libc::PT_LOAD && each.p_flags & libc::PF_W == 0) {
            let start = (object.dlpi_addr + segment.p_vaddr) as usize;
            let (start, end) = (start.next_multiple_of(page), (start + segment.p_filesz as usize) / page * page);
            libc::madvise(start as *mut libc::c_void, end.saturating_sub(start), libc::MADV_DONTNEED);
        }
    }
    1
}
