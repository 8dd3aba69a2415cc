//! What detection found: plain data, saved by `detect --json` and read back by `--machine`.

mod cpu_set;
mod gpu;
mod host;
mod software;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::Finding;
pub use cpu_set::CpuSet;
pub use gpu::{Driver, Gpu, Partition, State, Vendor};
pub use host::{Host, NumaNode};
pub use software::{Backend, Compiler, CompilerFamily, Origin, Toolkit, Wrapper};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    pub format: u32,
    pub host: Host,
    /// AMD GPUs in the runtime's order, then NVIDIA GPUs in PCI order; hidden ones too.
    pub gpus: Vec<Gpu>,
    pub drivers: Vec<Driver>,
    /// The user's choices first, then those on `PATH`, then the rest, newest first.
    pub toolkits: Vec<Toolkit>,
    /// C++ compilers: the user's choices first, then the default one, then the rest, newest first.
    pub compilers: Vec<Compiler>,
    /// The site profiles that recognise this machine. A site with several kinds of node gives several.
    pub sites: Vec<SiteMatch>,
    /// The few environment variables that bear on a plan, such as `CXXFLAGS`.
    pub variables: BTreeMap<String, String>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SiteMatch {
    pub name: String,
    /// What gave it away, as in `NAME=value`.
    pub source: String,
}

impl Machine {
    pub fn driver(&self, vendor: Vendor) -> Option<&Driver> {
        self.drivers.iter().find(|driver| driver.vendor == vendor)
    }
}
