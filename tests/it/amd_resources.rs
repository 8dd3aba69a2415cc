//! What the kernels need on gfx90a and gfx942, and so how many waves a SIMD unit can hold. Nothing runs on a GPU.
//!
//! The compiler records each kernel's registers, scratch and static shared memory (LDS) in its code object: the figures of
//! its resource remarks. Only the host code knows the block size and the dynamic LDS, so that runs on a stand-in runtime.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::cross_compile::{gfx90a, gfx942};
use crate::support::stand_in_gpu::library;
use crate::support::{Outcome, Sandbox, program, tools};

/// The kernels that have a precision. Fewer events only spare the host the time to generate them.
const RUNS: [&str; 16] = [
    "spline",
    "distance",
    "jastrow",
    "delayed-update",
    "qmc threads=1 walkers=2",
    "ape",
    "stout",
    "ovrimp-stout",
    "hyp",
    "wilson-flow",
    "symanzik-flow",
    "hisq-force",
    "hisq-chain",
    "ee-mumu events=1000",
    "gg-tt events=1000",
    "gg-ttgg events=1000",
];

/// The rows of the manual's table: a title, a run, and a part of the name of the kernel's C++ type.
const ROWS: [(&str, &str, &str); 22] = [
    ("`spline`, single", "spline", "Evaluate"),
    ("`spline`, double", "spline precision=double", "Evaluate"),
    ("`distance`", "distance", "Measure"),
    ("`jastrow`", "jastrow", "SumJastrow"),
    ("`delayed-update`", "delayed-update", "FlushBand"),
    (
        "`delayed-update`, single",
        "delayed-update precision=single",
        "FlushBand",
    ),
    (
        "`delayed-update`, rank 64",
        "delayed-update rank=64",
        "FlushBand",
    ),
    ("`hyp`, level 1", "hyp", "PlaneProjection"),
    (
        "`hyp`, level 2, and 3D `ape`",
        "hyp",
        "Projection<double, 3>",
    ),
    (
        "`hyp`, level 3, and 4D `ape`",
        "hyp",
        "Projection<double, 4>",
    ),
    ("`stout` and `wilson-flow`", "wilson-flow", "Rotation"),
    (
        "The same, single",
        "wilson-flow precision=single",
        "Rotation",
    ),
    ("`hisq-force`, first pass", "hisq-force", "Stencil"),
    ("`hisq-force`, gradient", "hisq-force", "GradientOfNest"),
    ("`hisq-force`, completion", "hisq-force", "CompleteForce"),
    ("`ee-mumu`", "ee-mumu events=1000", "Amplitudes"),
    ("`gg-tt`", "gg-tt events=1000", "Amplitudes"),
    ("`gg-ttgg`", "gg-ttgg events=1000", "Amplitudes"),
    (
        "`gg-ttgg`, single",
        "gg-ttgg events=1000 precision=single",
        "Amplitudes",
    ),
    ("`candidates`, grid query", "candidates", "CountAndKeep"),
    ("`candidates`, BVH build", "candidates method=bvh", "Climb"),
    (
        "`candidates`, BVH query",
        "candidates method=bvh",
        "CountAndKeep",
    ),
];

#[derive(Clone, Copy, Default)]
struct Usage {
    /// With the accumulation registers, which come from the same 512.
    vector_registers: u32,
    scalar_registers: u32,
    scratch_bytes: u32,
    lds_bytes: u32,
    threads: u32,
}

impl Usage {
    /// A compute unit has four SIMD units and 64 KiB of LDS, and takes whole blocks.
    fn waves_per_simd(&self) -> f64 {
        let by_vector_registers = 512 / self.vector_registers.max(1).next_multiple_of(8);
        let by_scalar_registers = 800 / self.scalar_registers.max(1).next_multiple_of(16);
        let waves_in_block = self.threads.div_ceil(64);
        let by_registers = 4 * by_vector_registers.min(by_scalar_registers).min(8) / waves_in_block;
        let by_lds = 65536 / self.lds_bytes.max(1).next_multiple_of(512);
        f64::from(by_registers.min(by_lds) * waves_in_block) / 4.0
    }
}

struct Kernel {
    /// Demangled.
    name: String,
    /// For the largest block that its launch bounds allow, without dynamic LDS.
    compiled: Usage,
    instructions: BTreeSet<String>,
}

/// By symbol.
type Kernels = BTreeMap<String, Kernel>;

/// Those of every family, and of the libraries of OpenMP regions beside the executables.
fn compiled_kernels(sandbox: &Sandbox) -> Option<Kernels> {
    let executables = sandbox.run(&["bench", "--build-only"]).succeeds().stdout;
    let mut kernels = Kernels::new();
    for executable in executables.lines() {
        for file in fs::read_dir(Path::new(executable).parent().unwrap()).unwrap() {
            for object in code_objects(&fs::read(file.unwrap().path()).unwrap()) {
                kernels.extend(read_kernels(
                    sandbox,
                    &sandbox.write("code-object", object),
                )?);
            }
        }
    }
    Some(kernels)
}

struct Launch {
    symbol: String,
    threads: u32,
    dynamic_lds_bytes: u32,
}

/// Runs the host code, which is the same for both architectures.
struct Recorder {
    sandbox: Sandbox,
    preload: String,
}

impl Recorder {
    fn new(sandbox: Sandbox) -> Option<Self> {
        let headers = format!("-I{}/include", tools::debian_hip()?.display());
        let libraries = ["record_launches", "stand_in_hip"].map(|name| {
            let path = library(&sandbox, name, &["-D__HIP_PLATFORM_AMD__", &headers]);
            path.display().to_string()
        });
        let preload = libraries.join(":");
        Some(Self { sandbox, preload })
    }

    /// `run` is a kernel and its parameters.
    fn launches(&self, run: &str) -> Vec<Launch> {
        let words: Vec<&str> = run.split(' ').collect();
        let built = self
            .sandbox
            .run(&["bench", words[0], "--build-only"])
            .succeeds();
        let mut command = self.sandbox.command(built.stdout.trim());
        command.env("LD_PRELOAD", &self.preload).args(words);
        command.args(["samples=1", "ceilings=false", "--no-verify"]);
        let log = Outcome::from(command.output().unwrap()).succeeds().stderr;
        let lines: BTreeSet<&str> = log
            .lines()
            .filter(|line| line.starts_with("launch "))
            .collect();
        assert!(!lines.is_empty(), "{run} launches nothing");
        let parse = |line: &str| {
            let words: Vec<&str> = line.split(' ').collect();
            Launch {
                symbol: words[1].to_owned(),
                threads: words[2].parse().unwrap(),
                dynamic_lds_bytes: words[3].parse().unwrap(),
            }
        };
        lines.into_iter().map(parse).collect()
    }
}

/// The name and the usage of each launch.
fn usages<'a>(kernels: &'a Kernels, launches: &[Launch]) -> Vec<(&'a str, Usage)> {
    let mut usages = Vec::new();
    for launch in launches {
        let kernel = &kernels[&launch.symbol];
        let mut usage = kernel.compiled;
        usage.threads = launch.threads;
        usage.lds_bytes += launch.dynamic_lds_bytes;
        usages.push((kernel.name.as_str(), usage));
    }
    usages
}

/// The ELF files for AMD GPUs inside an executable.
fn code_objects(executable: &[u8]) -> Vec<&[u8]> {
    const AMDGPU: [u8; 2] = [224, 0];
    let mut objects = Vec::new();
    for (start, header) in executable.windows(64).enumerate() {
        if header[0] != 0x7F || !header.starts_with(b"\x7FELF") || header[18..20] != AMDGPU {
            continue;
        }
        // The section headers come last.
        let first_section = u64::from_le_bytes(header[40..48].try_into().unwrap()) as usize;
        let sections = usize::from(u16::from_le_bytes([header[60], header[61]]));
        objects.push(&executable[start..start + first_section + 64 * sections]);
    }
    objects
}

fn read_kernels(sandbox: &Sandbox, object: &Path) -> Option<Kernels> {
    let output = |tool: &str, arguments: &[&str]| {
        Some(
            sandbox
                .run_program(program(tool)?, arguments)
                .succeeds()
                .stdout,
        )
    };
    let object = object.to_str().unwrap();
    let notes = output("llvm-readelf-19", &["--notes", object])?;
    let disassembly = output("llvm-objdump-19", &["--disassemble", object])?;
    let mut kernels = BTreeMap::new();
    // The notes are YAML, in which this key starts each kernel.
    for entry in notes.split("- .agpr_count:").skip(1) {
        let field = |key: &str| {
            let value = entry
                .lines()
                .find_map(|line| line.strip_prefix(&format!("    .{key}:")));
            value
                .unwrap_or_else(|| panic!("no {key} in {entry}"))
                .trim()
        };
        let number = |key: &str| field(key).parse().unwrap();
        let symbol = field("name");
        let (_, code) = disassembly.split_once(&format!("<{symbol}>:\n")).unwrap();
        let lines = code.lines().take_while(|line| !line.is_empty());
        let kernel = Kernel {
            name: output("llvm-cxxfilt-19", &[symbol])?.replace("(anonymous namespace)::", ""),
            compiled: Usage {
                vector_registers: number("vgpr_count"),
                scalar_registers: number("sgpr_count"),
                scratch_bytes: number("private_segment_fixed_size"),
                lds_bytes: number("group_segment_fixed_size"),
                threads: number("max_flat_workgroup_size"),
            },
            instructions: lines
                .filter_map(|line| line.split_whitespace().next())
                .map(str::to_owned)
                .collect(),
        };
        kernels.insert(symbol.to_owned(), kernel);
    }
    Some(kernels)
}

fn assert_two_waves(kernels: &Kernels, launches: &[Launch]) {
    let compiled = kernels
        .values()
        .map(|kernel| (kernel.name.as_str(), kernel.compiled));
    let mut too_few = BTreeSet::new();
    for (name, usage) in compiled.chain(usages(kernels, launches)) {
        let waves = usage.waves_per_simd();
        if waves < 2.0 {
            too_few.insert(format!(
                "{waves} waves in blocks of {}: {name}",
                usage.threads
            ));
        }
    }
    assert!(too_few.is_empty(), "{too_few:#?}");
}

/// Asserts that there are kernels with `name` in theirs, and that none has an instruction that `is_unwanted`.
#[track_caller]
fn assert_without(kernels: &Kernels, name: &str, is_unwanted: impl Fn(&str) -> bool) {
    let named: Vec<&Kernel> = kernels
        .values()
        .filter(|kernel| kernel.name.contains(name))
        .collect();
    assert!(!named.is_empty(), "no kernel is called {name}");
    for kernel in named {
        assert!(kernel.instructions.contains("s_endpgm"), "{}", kernel.name);
        let found = kernel
            .instructions
            .iter()
            .find(|instruction| is_unwanted(instruction));
        assert_eq!(found, None, "in {}", kernel.name);
    }
}

/// Where a kernel is launched in several shapes, its row has the one with the fewest waves.
fn table(builds: &[Kernels; 2], recorder: &Recorder) -> String {
    let mut table =
        "| Kernel | Threads | Vector registers | Scratch, B | LDS, B | Waves |\n".to_owned();
    table += "|---|---|---|---|---|---|\n";
    for (title, run, wanted) in ROWS {
        let launches = recorder.launches(run);
        let [first, second] = builds.each_ref().map(|kernels| {
            let mut found = usages(kernels, &launches);
            found.retain(|(name, _)| name.contains(wanted));
            found.sort_by(|a, b| a.1.waves_per_simd().total_cmp(&b.1.waves_per_simd()));
            assert!(!found.is_empty(), "{run} launches no {wanted}");
            found[0].1
        });
        let cell = |figure: fn(&Usage) -> f64| {
            let (first, second) = (figure(&first), figure(&second));
            if first == second {
                first.to_string()
            } else {
                format!("{first} / {second}")
            }
        };
        let cells = [
            cell(|usage| usage.threads.into()),
            cell(|usage| usage.vector_registers.into()),
            cell(|usage| usage.scratch_bytes.into()),
            cell(|usage| usage.lds_bytes.into()),
            cell(Usage::waves_per_simd),
        ];
        table += &format!("| {title} | {} |\n", cells.join(" | "));
    }
    table
}

#[test]
fn the_kernels_suit_gfx90a_and_gfx942_as_the_manual_says() {
    let Some((gfx90a, gfx942)) = gfx90a().zip(gfx942()) else {
        return;
    };
    let [Some(first), Some(second)] = [&gfx90a, &gfx942].map(compiled_kernels) else {
        return;
    };
    let builds = [first, second];
    let Some(recorder) = Recorder::new(gfx942) else {
        return;
    };

    let mut launches = recorder.launches("candidates method=grid");
    launches.extend(recorder.launches("candidates method=bvh"));
    for run in RUNS {
        for precision in ["single", "double"] {
            launches.extend(recorder.launches(&format!("{run} precision={precision}")));
        }
    }
    // This table has over 2^32 numbers, which the stand-in refuses to fill in one launch.
    launches.extend(recorder.launches("spline size=a256 grid=140"));

    for kernels in &builds {
        assert_two_waves(kernels, &launches);
        for name in [
            "lattice::Stencil<",
            "lattice::Rotation<",
            "Projection<",
            "lattice::GradientOfNest<",
        ] {
            assert_without(kernels, name, |instruction| {
                instruction.starts_with("flat_")
            });
        }
        // Managed memory may stay on the host, and PCIe carries only additions and swaps there.
        assert_without(kernels, "gputune::search", |instruction| {
            instruction.contains("_atomic_")
                && !instruction.contains("_add")
                && !instruction.contains("swap")
        });
    }

    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/kernels/amd.md");
    let table = table(&builds, &recorder);
    assert!(
        fs::read_to_string(page)
            .unwrap()
            .contains(&format!("\n\n{table}\n")),
        "docs/kernels/amd.md needs this table:\n\n{table}"
    );
}

#[test]
fn waves_are_limited_by_registers_and_lds_in_whole_blocks() {
    let waves = |vector_registers, lds_bytes, threads| {
        Usage {
            vector_registers,
            lds_bytes,
            threads,
            ..Usage::default()
        }
        .waves_per_simd()
    };
    assert_eq!(waves(270, 0, 128), 1.0);
    assert_eq!(waves(168, 64768, 128), 0.5);
    assert_eq!(waves(198, 0, 192), 1.5);
    assert_eq!(waves(24, 0, 256), 8.0);
}
