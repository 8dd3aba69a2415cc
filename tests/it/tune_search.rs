//! `tune` on spaces that are too large to try whole, and the ways to describe a space.

use serde_json::{Value, json};

use crate::support::{GPUTUNE, Sandbox, assert_contains};
use crate::tune::{A_HALVES, calls, tune, workload};

/// The time is least where A is 12 and B is 5.
const VALLEY: &str = "echo time $((100 + (A - 12) * (A - 12) + 3 * (B - 5) * (B - 5)))";

fn settings_tried(report: &Value) -> Vec<&Value> {
    let variants = report["variants"].as_array().unwrap();
    variants
        .iter()
        .map(|variant| &variant["settings"])
        .collect()
}

fn number(value: &Value) -> i64 {
    value.as_str().unwrap().parse().unwrap()
}

fn trials_before_confirming(sandbox: &Sandbox) -> usize {
    let log = sandbox.read("out/trials.jsonl");
    let trials = log.lines().filter(|line| line.starts_with("{\"trial\""));
    trials.filter(|line| !line.contains("confirm")).count()
}

#[test]
fn a_large_space_is_searched_within_its_runs_and_the_winner_is_confirmed() {
    let factors = "factors: {A: {range: [1, 20]}, B: {range: [1, 16]}, IDLE: [a, b, c]}";
    let sandbox = workload(VALLEY, factors);
    let flags = ["--runs", "48", "--seed", "1"];
    let report = tune(&sandbox, &flags).succeeds().json();
    assert_eq!(report["winner"], json!({"A": "12", "B": "5"}));
    assert_eq!(report["best"], json!({"A": "12", "B": "5", "IDLE": "a"}));
    assert_eq!(report["candidate"]["pairs"], 10);
    assert_eq!(trials_before_confirming(&sandbox), 48);
    assert_eq!(report["search"]["combinations"], 960);
    assert!(report["search"]["importance"]["IDLE"].as_f64().unwrap() < 0.05);
    assert_eq!(
        sandbox.run(&["report", "out", "--json"]).succeeds().json(),
        report
    );
    assert_contains(
        &tune(&sandbox, &flags).succeeds().stderr,
        &["already finished"],
    );
    assert_contains(
        &sandbox.read("out/report.html"),
        &[
            "Every run, in order",
            "<figcaption>A<",
            "<figcaption>B<",
            "Which factors mattered",
            "<dt>Host",
        ],
    );
}

#[test]
fn a_value_that_only_fails_does_not_matter_for_the_speed() {
    let sandbox = workload(
        &format!("[ $MODE = sound ] || exit 1\n{VALLEY}"),
        "factors: {A: {range: [1, 20]}, B: {range: [1, 16]}, MODE: [sound, broken]}",
    );
    let report = tune(&sandbox, &["--runs", "30", "--seed", "1"])
        .succeeds()
        .json();
    let mut tried = settings_tried(&report).into_iter();
    assert!(tried.any(|settings| settings["MODE"] == "broken"));
    assert_eq!(report["search"]["importance"]["MODE"], 0.0);
}

#[test]
fn a_seed_fixes_the_choices() {
    let mut runs = Vec::new();
    for seed in ["7", "7", "8"] {
        let sandbox = workload(
            VALLEY,
            "factors: {A: {range: [1, 99]}, B: [1, 5]}\nruns: 12\npairs: 2",
        );
        tune(&sandbox, &["--seed", seed]).succeeds();
        runs.push(calls(&sandbox));
    }
    assert_eq!(runs[0], runs[1]);
    assert_ne!(runs[0], runs[2]);
}

#[test]
fn a_trillion_combinations_with_requirements_give_only_allowed_variants() {
    let factors = "factors: {A: {range: [1, 1000]}, B: {range: [1, 1000]}, C: {range: [1, 1000]}, D: {range: [1, 1000]}}";
    let rest = "require: ['A * B <= 20000', 'C % 8 == 0']\nruns: 14\npairs: 2";
    let sandbox = workload(VALLEY, &format!("{factors}\n{rest}"));
    let report = tune(&sandbox, &[]).succeeds().json();
    assert_eq!(report["search"]["combinations"], 10_u64.pow(12));
    let tried = settings_tried(&report);
    assert!(tried.len() > 10);
    for settings in &tried[1..] {
        assert!(
            number(&settings["A"]) * number(&settings["B"]) <= 20000,
            "{settings}"
        );
        assert_eq!(number(&settings["C"]) % 8, 0, "{settings}");
    }
}

#[test]
fn requirements_narrow_a_small_space_and_a_faulty_one_is_named() {
    let sandbox = workload(
        VALLEY,
        "factors: {A: [1, 2, 4], B: [4, 2, 1]}\nrepeats: 1\npairs: 2",
    );
    let report = tune(&sandbox, &["--require", "A * B == 4"])
        .succeeds()
        .json();
    assert_eq!(settings_tried(&report).len(), 3);
    assert_eq!(report["search"], Value::Null);
    for (text, cause) in [
        ("A * BB == 4", "unknown factor `BB`"),
        ("A > 1 && B > 1", "write it as in"),
        ("A * B", "compares nothing"),
        ("A > 9", "no variant but the baseline"),
    ] {
        tune(&sandbox, &["--dry-run", "--require", text]).fails_with(&[cause]);
    }
}

#[test]
fn a_file_lists_the_variants_with_the_baseline_first() {
    for text in [
        "A,B\n3,1\n12,5\n1,9\n",
        "\u{feff}A;B;\r\n3;1;\r\n\r\n 12 ;5;\r\n1;9;\r\n12;5;\r\n",
    ] {
        let sandbox = workload(VALLEY, "variants: allowed.csv\nrepeats: 1\npairs: 2");
        sandbox.write("allowed.csv", text);
        let report = tune(&sandbox, &[]).succeeds().json();
        assert_eq!(report["baseline"], json!({"A": "3", "B": "1"}));
        assert_eq!(report["winner"], json!({"A": "12", "B": "5"}));
        assert_eq!(settings_tried(&report).len(), 3);
    }
    for (text, cause) in [
        ("A,B\n3,1\n,5\n", "allowed.csv:3: A has no value"),
        ("3,1\n12,5\n", "cannot be the name of a factor"),
        ("A,B\n", "lists no variant"),
        ("A;B\n3;0,5\n4;1\n", "`0,5` may be a decimal number"),
    ] {
        let sandbox = workload(VALLEY, "variants: allowed.csv");
        sandbox.write("allowed.csv", text);
        tune(&sandbox, &[]).fails_with(&[cause]);
    }
}

#[test]
fn a_search_builds_only_what_it_tries_and_goes_on_after_failures() {
    let rest = "build: [sh, -c, 'echo $N >>built; [ $((N % 3)) != 0 ] && echo $N >\"$0/n\"', '{build-dir}']\n\
        command: [./app, '{build-dir}']\n\
        factors: {N: {range: [1, 200], phase: build}}\nruns: 24\npairs: 2\nseed: 3";
    let body = "n=$(cat \"$1/n\"); [ $n -le 150 ] && echo time $((1000 - n))";
    let sandbox = workload(body, rest);
    let report = tune(&sandbox, &[]).succeeds().json();
    assert_eq!(
        sandbox.read("built").lines().count(),
        settings_tried(&report).len()
    );
    assert!(settings_tried(&report).len() < 24);
    let winner = number(&report["winner"]["N"]);
    assert!((100..=150).contains(&winner) && winner % 3 != 0, "{winner}");
    assert_contains(
        &report["variants"].to_string(),
        &["its build failed", "it failed"],
    );
}

#[test]
fn an_interrupted_search_has_a_best_variant_and_resumes() {
    let body = format!("[ $(wc -l <calls) = 12 ] && kill -INT $(cat .tuner) && sleep 5\n{VALLEY}");
    let sandbox = workload(
        &body,
        "factors: {A: {range: [1, 99]}, B: [1, 5]}\nruns: 20\npairs: 2",
    );
    let line = [
        "-c",
        "echo $$ >.tuner; exec \"$0\" tune x.yaml --json --out out --ignore .tuner",
        GPUTUNE,
    ];
    let stopped = sandbox.run_program("sh", &line);
    assert_contains(&stopped.stderr, &["interrupted after 11 runs"]);
    let report = stopped.json();
    assert_eq!(report["winner"], json!({}));
    assert_eq!(report["best"], report["variants"][1]["settings"]);
    let resumed = sandbox.run_program("sh", &line).succeeds();
    assert_contains(&resumed.stderr, &["Resuming after 11 runs"]);
    assert_eq!(resumed.json()["finished"], true);
    assert_eq!(trials_before_confirming(&sandbox), 20);
}

#[test]
fn values_may_be_ranges_hold_commas_or_be_several_words() {
    let sandbox = Sandbox::new();
    for (factor, word, expected) in [
        (
            "N=1..3,16",
            "{N}",
            &["app 1\n", "app 2\n", "app 3\n", "app 16\n"][..],
        ),
        (
            "N=32..128:x2",
            "{N}",
            &["app 32\n", "app 64\n", "app 128\n"],
        ),
        (
            "P={0,1},{0},cores",
            "{P}",
            &["app '{0,1}'\n", "app '{0}'\n", "app cores\n"],
        ),
        ("L=-3 --long,-1", "{L...}", &["app -3 --long\n", "app -1\n"]),
        ("L=-3 --long,-1", "{L}", &["app '-3 --long'\n"]),
    ] {
        let listing = sandbox.run(&["tune", "--dry-run", "--vary", factor, "--", "./app", word]);
        assert_contains(&listing.succeeds().stdout, expected);
    }
    let backwards = sandbox.run(&["tune", "--dry-run", "--vary", "N=9..1", "--", "./app"]);
    backwards.fails_with(&["--vary N", "does not rise"]);
}

#[test]
fn steps_run_around_each_trial_with_its_values() {
    let body = format!("[ \"$(cat ready)\" = $A ] && mkdir made && {{ {A_HALVES}; }}");
    let sandbox = workload(&body, "factors: {A: [0, 1]}\nrepeats: 1\npairs: 2");
    let steps = ["--prepare", "echo $A >ready", "--clean-up", "rmdir made"];
    let report = tune(&sandbox, &steps).succeeds().json();
    assert_eq!(report["winner"], json!({"A": "1"}));
    assert!(!sandbox.path("made").exists());
    tune(
        &sandbox,
        &["--fresh", "--prepare", "echo no room >&2; false"],
    )
    .fails_with(&["the prepare step", "no room"]);
}

#[test]
fn a_factor_in_the_launcher_is_filled_in_and_not_saved_as_a_variable() {
    let sandbox = workload(
        "echo time $((12 / RANKS_STARTED))",
        "factors: {NP: [1, 2]}\nrepeats: 1\npairs: 2",
    );
    sandbox.script("start", "export RANKS_STARTED=$1; shift; exec \"$@\"");
    let outcome = tune(
        &sandbox,
        &["--launcher", "./start {NP}", "--save", "t.yaml"],
    )
    .succeeds();
    assert_eq!(outcome.json()["winner"], json!({"NP": "2"}));
    assert_contains(&outcome.stderr, &["NP won, but is not saved"]);
}

#[test]
fn no_plan_passes_over_a_preview() {
    let sandbox = workload(A_HALVES, "factors: {A: [0, 1]}");
    sandbox.run(&["configure", "--site", "frontier"]).succeeds();
    tune(&sandbox, &["--dry-run"]).fails_with(&["preview"]);
    tune(&sandbox, &["--dry-run", "--no-plan"]).succeeds();
}

#[test]
fn two_results_are_compared_variant_by_variant() {
    let sandbox = Sandbox::new();
    for (out, work, factor) in [("old", "120", "A=1,2,3"), ("new", "60", "A=2,1")] {
        let line = format!("echo t $(({work} / A))");
        let flags = [
            "--repeats=2",
            "--pairs=2",
            "--metric",
            "t=t (.*)",
            "--",
            "sh",
            "-c",
            &line,
        ];
        sandbox
            .run(&[&["tune", "--out", out, "--vary", factor], &flags[..]].concat())
            .succeeds();
    }
    let report = sandbox
        .run(&["report", "new", "--against", "old", "--json"])
        .succeeds()
        .json();
    assert_eq!(report["winner"], json!({"result": "new"}));
    assert!((report["candidate"]["speedup"].as_f64().unwrap() - 2.0).abs() < 1e-9);
    let cases = report["candidate"]["cases"].as_object().unwrap();
    assert_eq!(Vec::from_iter(cases.keys()), ["A=1", "A=2"]);

    sandbox
        .run(&[
            "tune",
            "--out",
            "wall",
            "--vary",
            "A=1,2",
            "--repeats=1",
            "--pairs=2",
            "--",
            "true",
        ])
        .succeeds();
    sandbox
        .run(&["report", "wall", "--against", "old"])
        .fails_with(&["is decided by"]);
}
