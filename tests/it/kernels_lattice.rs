//! The lattice kernels on the CPU. Every run is also verified against the path-by-path reference.

use serde_json::{Value, json};

use crate::references::quda;
use crate::support::kernels::{Fault, bench, verified};

const SMEARINGS: [&str; 6] = [
    "ape",
    "stout",
    "ovrimp-stout",
    "hyp",
    "wilson-flow",
    "symanzik-flow",
];
const FORCES: [&str; 2] = ["hisq-force", "hisq-chain"];
const WEIGHTS: [&str; 6] = ["c1", "c3", "c5", "c7", "c-lepage", "c-naik"];

/// The values of a verified run. `params` are separated by spaces.
#[track_caller]
fn values(kernel: &str, params: &str) -> Option<Value> {
    Some(verified(kernel, &params.split_whitespace().collect::<Vec<_>>())?["values"].take())
}

/// The same on a small lattice whose planes do not fill a tile.
#[track_caller]
fn small(kernel: &str, params: &str) -> Option<Value> {
    values(kernel, &format!("lattice=6x2x4x4 {params}"))
}

/// Compares every value that `expected` has.
#[track_caller]
fn assert_close(actual: &Value, expected: &Value, tolerance: f64, case: &str) {
    for (name, expected) in expected.as_object().unwrap() {
        let (actual, expected) = (actual[name].as_f64().unwrap(), expected.as_f64().unwrap());
        assert!(
            (actual - expected).abs() <= tolerance,
            "{case}: {name} is {actual}, not {expected}"
        );
    }
}

#[test]
fn every_value_of_quda_with_each_compression() {
    for &(kernel, params, [plaquette, energy, charge], fingerprint) in quda::SMEARINGS {
        let mut expected = json!({"plaquette": plaquette, "energy": energy, "charge": charge});
        if let Some(fingerprint) = fingerprint {
            expected["fingerprint"] = json!(fingerprint);
        }
        for reals in [12, 13, 18] {
            let params = format!("{params} reconstruct={reals}");
            let Some(actual) = values(kernel, &params) else {
                return;
            };
            assert_close(&actual, &expected, 1e-10, &format!("{kernel} {params}"));
        }
    }
    for &(params, [mean_square, fingerprint, staples]) in quda::FORCES {
        let expected = json!({
            "mean_square": mean_square,
            "fingerprint": fingerprint,
            "staples_only_fingerprint": staples,
        });
        for reals in [13, 18] {
            let params = format!("{params} reconstruct={reals}");
            let Some(actual) = values("hisq-force", &params) else {
                return;
            };
            assert_close(&actual, &expected, 1e-10, &params);
        }
    }
}

#[test]
fn the_defaults_give_the_fingerprints_of_quda() {
    let expected = [
        ("ape", 0.1796378879054857),
        ("stout", 0.144668872178961),
        ("ovrimp-stout", 0.14505503812590367),
        ("hyp", 0.1906885612083467),
        ("wilson-flow", 0.1338151785694374),
        ("symanzik-flow", 0.1350994710289195),
        ("hisq-force", 0.09327311525031982),
    ];
    for (kernel, fingerprint) in expected {
        for (precision, tolerance) in [("precision=double", 1e-10), ("precision=single", 1e-5)] {
            let Some(actual) = values(kernel, precision) else {
                return;
            };
            assert_close(
                &actual,
                &json!({"fingerprint": fingerprint}),
                tolerance,
                kernel,
            );
        }
    }
}

#[test]
fn zero_steps_give_the_observables_of_the_input() {
    let Some(actual) = values("hyp", "steps=0") else {
        return;
    };
    let expected = json!({"plaquette": 0.5596222664424728, "energy": 1.5537337097323625, "charge": -0.1521002092113381});
    assert_close(&actual, &expected, 1e-10, "the input");
}

#[test]
fn a_gauge_transformation_changes_no_value() {
    for kernel in SMEARINGS.into_iter().chain(FORCES) {
        let Some(plain) = small(kernel, "seed=7") else {
            return;
        };
        let transformed = small(kernel, "seed=7 gauge-transform=true").unwrap();
        assert_ne!(
            transformed, plain,
            "{kernel}: not even the rounding changed"
        );
        assert_close(&transformed, &plain, 1e-12, kernel);
    }
}

#[test]
fn unit_and_pure_gauge_fields_are_fixed_points() {
    let Some(unit) = small("stout", "spread=0 steps=0") else {
        return;
    };
    assert_close(
        &unit,
        &json!({"plaquette": 1, "energy": 0, "charge": 0}),
        1e-15,
        "the unit field",
    );
    for kernel in SMEARINGS {
        for (variant, tolerance) in [
            ("", 1e-14),
            ("gauge-transform=true", 1e-13),
            ("precision=single", 1e-6),
        ] {
            assert_close(
                &small(kernel, &format!("spread=0 steps=2 {variant}")).unwrap(),
                &unit,
                tolerance,
                kernel,
            );
        }
    }
}

#[test]
fn special_weights_turn_one_smearing_into_another() {
    let pairs = [
        (("ape", "alpha=0"), ("stout", "steps=0")),
        (("stout", "rho=0"), ("stout", "steps=0")),
        (
            ("hyp", "alpha1=0.5 alpha2=0 alpha3=0"),
            ("ape", "alpha=0.5 dir-ignore=4"),
        ),
        (
            ("ovrimp-stout", "epsilon=1 dir-ignore=0"),
            ("stout", "dir-ignore=0"),
        ),
        (
            ("hyp", "dir-ignore=2 alpha1=0.1"),
            ("hyp", "dir-ignore=2 alpha1=0.9"),
        ),
        (
            ("wilson-flow", "dir-ignore=1"),
            ("wilson-flow", "dir-ignore=9"),
        ),
    ];
    for ((kernel, params), (other, other_params)) in pairs {
        let Some(actual) = small(kernel, params) else {
            return;
        };
        assert_close(&actual, &small(other, other_params).unwrap(), 1e-13, params);
    }
}

#[test]
fn the_flow_is_integrated_to_third_order() {
    let at_time_0_16 = |steps: u32| {
        let params = format!("steps={steps} epsilon={}", 0.16 / f64::from(steps));
        Some(small("wilson-flow", &params)?["energy"].as_f64().unwrap())
    };
    let [Some(coarse), Some(medium), Some(fine)] = [8, 16, 32].map(at_time_0_16) else {
        return;
    };
    let ratio = (coarse - medium) / (medium - fine);
    assert!(
        (7.0..9.0).contains(&ratio),
        "halving the step divides the error by {ratio}"
    );
}

#[test]
fn rough_fields_and_large_steps_match_the_reference() {
    let cases = [
        ("ape", "alpha=1"),
        ("ape", "alpha=-3"),
        ("ape", "alpha=1e12"),
        ("hyp", ""),
        ("stout", "rho=3"),
        ("symanzik-flow", "epsilon=0.5"),
    ];
    for (kernel, params) in cases {
        let Some(actual) = values(kernel, &format!("lattice=4x4x4x8 spread=100 {params}")) else {
            return;
        };
        assert!(
            actual["energy"].as_f64().unwrap() > 1.0,
            "{kernel}: {actual}"
        );
    }
}

#[test]
fn a_long_unstable_run_stays_in_the_group() {
    let Some(actual) = values(
        "ovrimp-stout",
        "lattice=2x2x4x4 precision=single rho=0.2 steps=1000",
    ) else {
        return;
    };
    assert!(actual["plaquette"].as_f64().unwrap() < 0.9, "{actual}");
}

#[test]
fn the_launch_shape_changes_no_bit() {
    // On its lattice, the blocks of `stout` take two groups of sites.
    for (kernel, params) in [
        ("hyp", "lattice=10x14x6x4"),
        ("hisq-force", "lattice=10x14x6x4"),
        ("stout", "lattice=8x8x12x12 dir-ignore=4"),
    ] {
        let Some(expected) = values(kernel, params) else {
            return;
        };
        for shape in [
            "tile=3 waves=1 column=4",
            "tile=64 waves=16 column=2",
            "dies=6",
            "dies=64 tile=5",
        ] {
            assert_eq!(
                values(kernel, &format!("{params} {shape}")).unwrap(),
                expected,
                "{kernel} {shape}"
            );
        }
    }
}

#[track_caller]
fn assert_is_the_derivative(kernel: &str, params: &str) {
    let Some(actual) = small(kernel, &format!("differences=true {params}")) else {
        return;
    };
    let [derivative, difference] =
        ["derivative", "finite_difference"].map(|name| actual[name].as_f64().unwrap());
    assert!(
        derivative.abs() > 0.1 && (derivative / difference - 1.0).abs() < 1e-7,
        "{kernel} {params}: {actual}"
    );
}

#[test]
fn each_term_of_the_force_matches_finite_differences() {
    for chosen in WEIGHTS {
        let weights = WEIGHTS.map(|name| format!("{name}={}", u8::from(name == chosen)));
        assert_is_the_derivative("hisq-force", &weights.join(" "));
    }
}

#[test]
fn the_whole_chain_matches_finite_differences() {
    for params in [
        "reconstruct=18",
        "reconstruct=13",
        "reconstruct=13 spread=0",
        "lepage=false seed=5",
    ] {
        assert_is_the_derivative("hisq-chain", params);
    }
}

#[test]
fn bad_parameters_are_refused_with_the_cause() {
    let cases: [(&str, &[&str], &[&str]); 9] = [
        (
            "hisq-force",
            &["reconstruct=12"],
            &["reconstruct", "13", "18"],
        ),
        ("stout", &["reconstruct=8"], &["reconstruct", "12", "18"]),
        ("stout", &["lattice=4x4x4x5"], &["4x4x4x5", "even"]),
        ("stout", &["lattice=4x4x4"], &["four even extents"]),
        ("stout", &["lattice=4x4x4x4x4"], &["four even extents"]),
        (
            "stout",
            &["lattice=0x4x4x99999999999"],
            &["four even extents"],
        ),
        ("stout", &["lattice=1024x1024x1024x1024"], &["does not fit"]),
        (
            "hisq-chain",
            &["lattice=128x128x256x256"],
            &["does not fit", "smaller lattice"],
        ),
        (
            "hisq-force",
            &["lattice=16x16x16x16", "differences=true"],
            &["4096 sites"],
        ),
    ];
    for (kernel, params, message) in cases {
        let arguments: Vec<&str> = params
            .iter()
            .flat_map(|param| ["--param", param])
            .chain([kernel])
            .collect();
        let Some(outcome) = bench(&arguments) else {
            return;
        };
        outcome.fails_with(message);
    }
}

#[test]
fn a_force_that_is_not_completed_on_64_sites_fails() {
    let fault = Fault {
        file: "lattice/link_kernels.hip",
        correct: "    store_full(force[mu], x.index,",
        wrong: "    if (x.index < 4000 || x.index >= 4064) store_full(force[mu], x.index,",
    };
    fault.is_caught("hisq-force", &["lattice=8x8x8x16"], "translated");
}

/// The wrong link is finite and in SU(3), and no sampled site is near it.
#[test]
fn one_link_that_is_smeared_a_millionth_too_far_fails() {
    let fault = Fault {
        file: "lattice/rotation.hip",
        correct: "Real(pass.staple_weight * pass.exponent.step)",
        wrong: "Real::of([&](int lane) { \
                  const bool is_wrong = at.x.index[lane] == 4000 && rank == 1; \
                  return Scalar<Real>(pass.staple_weight * (is_wrong ? 1.000001 : 1)); \
                })",
    };
    fault.is_caught("stout", &["lattice=8x8x8x16"], "translated");
}

/// Both the kernel and its reference work on whatever field they are given.
#[test]
fn a_wrong_input_field_fails_with_the_default_parameters() {
    let fault = Fault {
        file: "lattice/field.hip",
        correct: "random_su3(seed, link_number(x, mu), spread)",
        wrong: "random_su3(seed, link_number(x, mu), x.index == 77 ? 0 : spread)",
    };
    fault.is_caught("ape", &[], "fingerprint of the default parameters");
}

/// With `c7` zero or tiny, the Lepage term gets passes of its own.
#[test]
fn the_lepage_term_is_right_for_any_ratio_to_the_seven_link_weight() {
    for params in ["c7=0", "c7=1e-9", "c7=0.0005 c5=0.007", "c7=3"] {
        assert_is_the_derivative("hisq-force", params);
    }
}

#[test]
fn staging_links_in_shared_memory_changes_no_value() {
    for kernel in ["ape", "hyp", "symanzik-flow"] {
        for shape in [
            "lattice=6x2x4x4",
            "lattice=10x14x4x2 tile=2 precision=single",
        ] {
            let Some(expected) = values(kernel, shape) else {
                return;
            };
            let staged = values(kernel, &format!("{shape} stage-links=true")).unwrap();
            let tolerance = if shape.contains("single") {
                1e-5
            } else {
                1e-13
            };
            assert_close(&staged, &expected, tolerance, kernel);
        }
    }
}
