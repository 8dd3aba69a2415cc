//! The node's name, processors and NUMA nodes.

use super::tree::{self, Tree};
use super::variable;
use crate::machine::{CpuSet, Host, NumaNode};

pub fn read(tree: &Tree) -> Host {
    let live_architecture = || tree.is_live().then(|| std::env::consts::ARCH.to_owned());
    // The kernel asks each CPU for its clock while this file is read, so stop after the first.
    let cpuinfo = tree::head(tree.path("proc/cpuinfo"), 1024).unwrap_or_default();
    Host {
        name: name(tree),
        architecture: tree.text("proc/sys/kernel/arch").or_else(live_architecture),
        cpu_model: tree::field(&cpuinfo, "model name").map(str::to_owned),
        ..layout(tree)
    }
}

/// Only the NUMA nodes and cores.
pub fn layout(tree: &Tree) -> Host {
    let online: Option<CpuSet> = tree::parsed(tree.path("sys/devices/system/cpu/online"));
    let node = |(id, folder): (u32, std::path::PathBuf)| {
        let meminfo = tree::text(folder.join("meminfo")).unwrap_or_default();
        let kib = tree::word_after(&meminfo, "MemTotal").and_then(|kib| kib.parse::<u64>().ok());
        let cpus =
            tree::parsed(folder.join("cpulist")).or_else(|| CpuSet::from_mask(&tree::text(folder.join("cpumap"))?));
        let cpus = cpus.map(|cpus| cpus.intersection(online.as_ref().unwrap_or(&cpus)));
        NumaNode::new(id, cpus.unwrap_or_default(), kib.map(|kib| kib.saturating_mul(1024)))
    };
    let numa: Vec<_> = tree::numbered(tree.path("sys/devices/system/node"), "node").into_iter().map(node).collect();
    let cpus = online.unwrap_or_else(|| CpuSet::union(numa.iter().map(|node| &node.cpus)));
    let mut cores: Vec<CpuSet> = Vec::new();
    let mut seen = std::collections::BTreeSet::new();
    for cpu in cpus.iter() {
        if !seen.contains(&cpu) {
            let siblings =
                tree::parsed(tree.path(&format!("sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")));
            let core: CpuSet = siblings.unwrap_or_else(|| CpuSet::from_iter([cpu]));
            seen.extend(core.iter());
            cores.push(core);
        }
    }
    Host { source: (!numa.is_empty()).then(|| "sysfs".to_owned()), numa, cores, ..Host::default() }
}

/// The full host name, from the node's own files: a DNS query could hang, and search domains belong to the network.
pub fn name(tree: &Tree) -> Option<String> {
    let live = || tree.is_live().then(|| rustix::system::uname().nodename().to_string_lossy().into_owned());
    let short = live().or_else(|| tree.text("proc/sys/kernel/hostname")).or_else(|| tree.text("etc/hostname"))?;
    if short.contains('.') {
        return Some(short);
    }
    let start = format!("{short}.");
    let in_hosts = || {
        let hosts = tree::head(tree.path("etc/hosts"), 1 << 24).ok()?;
        let lines = hosts.lines().filter(|line| line.contains(&start));
        let mut words = lines.flat_map(|line| line.split('#').next().unwrap_or_default().split_whitespace());
        words.find(|word| word.starts_with(&start)).map(str::to_owned)
    };
    let stated =
        [tree.text("etc/hostname"), variable("HOSTNAME")].into_iter().flatten().find(|name| name.starts_with(&start));
    Some(stated.or_else(in_hosts).unwrap_or(short))
}
