//! A condition in words, for explanations and manuals.

use std::fmt::{self, Display};

use super::{Condition, List};

fn any_of<T>(list: &List<T>, word: impl Fn(&T) -> String) -> String {
    list.iter().map(word).collect::<Vec<_>>().join(" or ")
}

fn either(holds: bool, yes: &str, no: &str) -> String {
    if holds { yes } else { no }.to_owned()
}

impl Condition {
    /// One phrase for each test, such as "toolkit >=6.3".
    pub fn phrases(&self) -> Vec<String> {
        let pairs = |map: &indexmap::IndexMap<String, String>| {
            map.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(", ")
        };
        let phrases = [
            self.backend.as_ref().map(|list| any_of(list, |backend| backend.title().to_owned())),
            self.arch.as_ref().map(|list| any_of(list, String::clone)),
            self.several_archs.map(|several| either(several, "several architectures", "one architecture")),
            self.gpu.as_ref().map(|list| any_of(list, String::clone)),
            self.toolkit.as_ref().map(|range| format!("toolkit {range}")),
            self.driver.as_ref().map(|range| format!("driver {range}")),
            self.compiler.as_ref().map(|list| format!("compiler {}", any_of(list, ToString::to_string))),
            self.compiler_version.as_ref().map(|range| format!("compiler version {range}")),
            self.offload.map(|can| either(can, "a compiler with OpenMP offload", "a compiler without OpenMP offload")),
            self.app.as_ref().and_then(|test| test.name.as_ref()).map(|name| format!("application {name}")),
            self.app.as_ref().and_then(|test| test.versions.as_ref()).map(|range| format!("version {range}")),
            self.build.map(|build| either(build == super::BuildSystem::Cmake, "a CMake build", "a make build")),
            self.files.as_ref().map(|list| {
                let file = |test: &super::FileTest| match &test.contains {
                    Some(pattern) => format!("{pattern} in {}", test.file),
                    None => test.file.clone(),
                };
                format!("a tree with {}", any_of(list, file))
            }),
            self.site.as_ref().map(|list| format!("site {}", any_of(list, String::clone))),
            self.mpi.map(|has| either(has, "MPI", "no MPI")),
            self.wrapper.as_ref().map(|list| {
                any_of(list, |wrapper| {
                    either(*wrapper == crate::machine::Wrapper::Cray, "Cray's wrappers", "MPI's wrappers")
                })
            }),
            self.setting.as_ref().map(pairs),
            self.variable.as_ref().map(|map| format!("{} in the environment", pairs(map))),
            self.not.as_ref().map(|list| format!("not ({})", any_of(list, ToString::to_string))),
        ];
        phrases.into_iter().flatten().collect()
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() { f.write_str("always") } else { f.write_str(&self.phrases().join(", ")) }
    }
}
