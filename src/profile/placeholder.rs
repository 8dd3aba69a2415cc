//! `{arch}` and its kin in a rule's values. `{{` before a name keeps it literal; all other braces are plain text.

use crate::base::{Error, Result, suggest};

/// Each placeholder and what it stands for.
pub const PLACEHOLDERS: &[(&str, &str)] = &[
    ("arch", "The architectures, as in `gfx90a;gfx942` or `sm_80`"),
    ("arch-commas", "The same, separated by commas"),
    ("arch-numbers", "The architectures without `sm_`, as in `80;90`"),
    ("arch-numbers-commas", "The same, separated by commas"),
    ("toolkit-version", "The toolkit's version"),
    ("toolkit-root", "The toolkit's folder"),
    ("toolkit-flags", "The flags that the GPU compiler needs to find its parts"),
    ("gpu-compiler", "nvcc, or ROCm's clang++"),
    ("gpu-compiler-folder", "The folder that holds it"),
    ("hipcc", "ROCm's hipcc"),
    ("cxx", "The C++ compiler"),
    ("cc", "The C compiler"),
    ("host-cxx", "The host compiler that nvcc is given"),
    ("offload-flags", "The flags that the C++ compiler needs to find its OpenMP offload runtime"),
    ("source", "The application's source tree"),
    ("plan-folder", "The folder that `configure` writes"),
    ("build-id", "A short hash of the source revision, the toolchain and the build options"),
    ("cores-per-gpu", "The cores that the site gives each GPU"),
    ("env:NAME", "A variable that `detect` records, such as `PE_MPICH_GTL_LIBS_amd_gfx90a`"),
];

#[derive(Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    Placeholder(&'a str),
}

fn is_name(inside: &str) -> bool {
    let is_word = inside.starts_with(|c: char| c.is_ascii_lowercase())
        && inside.chars().all(|c| c.is_ascii_lowercase() || "-_".contains(c));
    is_word || inside.starts_with("env:")
}

pub fn pieces(value: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut rest = value;
    while let Some(close) = rest.find('}') {
        let (head, tail) = rest.split_at(close + 1);
        rest = tail;
        match head[..close].rsplit_once('{').filter(|(before, name)| is_name(name) && !before.ends_with('$')) {
            Some((before, name)) if before.ends_with('{') && tail.starts_with('}') => {
                pieces.extend([Piece::Text(before), Piece::Text(name)]);
            }
            Some((before, name)) => pieces.extend([Piece::Text(before), Piece::Placeholder(name)]),
            None => pieces.push(Piece::Text(head)),
        }
    }
    pieces.push(Piece::Text(rest));
    pieces
}

pub fn names(value: &str) -> impl Iterator<Item = &str> {
    pieces(value).into_iter().filter_map(|piece| match piece {
        Piece::Placeholder(name) => Some(name),
        Piece::Text(_) => None,
    })
}

/// Fills in a value; the error is the first placeholder that has none.
pub fn fill(value: &str, lookup: impl Fn(&str) -> Option<String>) -> Result<String, &str> {
    let filled = pieces(value).into_iter().map(|piece| match piece {
        Piece::Text(text) => Ok(text.to_owned()),
        Piece::Placeholder(name) => lookup(name).ok_or(name),
    });
    filled.collect()
}

/// Writes text so that no part of it reads as a placeholder.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for head in text.split_inclusive('}') {
        let parts = head.strip_suffix('}').and_then(|open| open.rsplit_once('{'));
        match parts.filter(|(before, name)| is_name(name) && !before.ends_with('$')) {
            Some((before, name)) => escaped.extend([before, "{{", name, "}}"]),
            None => escaped += head,
        }
    }
    escaped
}

pub fn check(value: &str) -> Result<()> {
    let known = || PLACEHOLDERS.iter().map(|(name, _)| *name);
    let Some(unknown) = names(value).find(|name| !name.starts_with("env:") && !known().any(|known| known == *name))
    else {
        return Ok(());
    };
    let literal = format!("write `{{{{{unknown}}}}}` to keep the braces");
    Err(Error::new(format!("unknown placeholder `{{{unknown}}}`")).fix(match suggest::closest(unknown, known()) {
        Some(name) => format!("did you mean `{{{name}}}`? Or {literal}"),
        None => literal,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(value: &str) -> Result<String, &str> {
        fill(value, |name| (name == "arch").then(|| "gfx90a".to_owned()))
    }

    #[test]
    fn only_names_are_placeholders() {
        assert_eq!(
            filled("-march={arch} {{arch}} ${arch} {a,b} {\"k\": 1} }{").unwrap(),
            "-march=gfx90a {arch} ${arch} {a,b} {\"k\": 1} }{"
        );
        assert_eq!(filled("{cxx}"), Err("cxx"));
    }

    proptest::proptest! {
        #[test]
        fn escaped_text_comes_back(text in "([{}$ ]|arch|env:){0,10}") {
            assert_eq!(filled(&escape(&text)), Ok(text));
        }
    }
}
