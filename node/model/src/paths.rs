//! Paths that come from other machines.

/// Whether a relative path names something inside the folder that it is joined to, in plain parts alone.
pub fn is_below(path: &str) -> bool {
    path.split('/').all(|part| !matches!(part, "" | "." | "..") && !part.contains('\0'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_parts_stay_below() {
        assert!(is_below("a") && is_below("a/..b/c.d"));
        for path in ["", ".", "/a", "../a", "a/../../b", "a//b", "a\0"] {
            assert!(!is_below(path), "{path:?}");
        }
    }
}
