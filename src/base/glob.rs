//! Names in which `*` stands for any text.

use wildmatch::WildMatch;

/// Case does not matter.
pub fn matches(pattern: &str, text: &str) -> bool {
    WildMatch::new_case_insensitive(pattern).matches(text)
}
