//! GPUs and their drivers.

use serde::{Deserialize, Serialize};

use crate::base::Version;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Vendor {
    #[default]
    Amd,
    Nvidia,
}

/// One logical device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gpu {
    pub vendor: Vendor,
    /// The true architecture, as in `gfx90a` or `sm_90`.
    pub arch: Option<String>,
    /// The short name that profiles test, as in `MI250X` or `H100`.
    pub model: Option<String>,
    pub pci: Option<String>,
    pub numa: Option<u32>,
    #[serde(default = "visible_unless_stated")]
    pub visible: bool,
    /// A desktop's integrated GPU, which is passed over when a stronger one is present. MI300A is not one.
    #[serde(default)]
    pub integrated: bool,
}

fn visible_unless_stated() -> bool {
    true
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Driver {
    pub vendor: Vendor,
    pub version: Option<Version>,
    /// The newest CUDA that this driver runs in full.
    pub max_cuda: Option<Version>,
}
