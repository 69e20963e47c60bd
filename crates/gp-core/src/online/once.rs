use std::sync::OnceLock;

/// The value in `cell`, which `work` makes if there is none yet.
///
/// Unlike [`OnceLock::get_or_init`] it holds no lock meanwhile, so `work` may use rayon. A thread that
/// waits there takes on other jobs, and one of those may want the same cell. Two threads may both do
/// the work, so it must always give the same value.
pub(super) fn get_or_make<T>(cell: &OnceLock<T>, work: impl FnOnce() -> T) -> &T {
    if let Some(value) = cell.get() {
        return value;
    }
    let value = work();
    cell.get_or_init(|| value)
}
