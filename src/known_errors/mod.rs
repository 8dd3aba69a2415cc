//! Recognises known failures in a build log or a job's output.
//!
//! The table `errors` holds them. [`examine`] serves `check --log`, and [`explanation`] the
//! commands whose own steps fail.

mod blocks;
mod pattern;
mod ranks;
mod scan;
mod suspects;
mod table;

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::templates::Templates;
use crate::base::{Error, FORMAT, Finding, Level, Result};
use crate::device_code::ELF_MAGIC;
use crate::plan::Plan;
use crate::tables::Tables;
use scan::{Occurrences, Scan};
pub use table::{ErrorTable, KnownError};

/// The code of the note on a line that looks like an error and is no known one.
const NOT_RECOGNISED: &str = "log/not-recognised";
/// As the name of a log, this means standard input.
const STANDARD_INPUT: &str = "-";
/// The first bytes of a compressed file, and the program that unpacks it. Searching such a file
/// would find nothing, and pass it for healthy.
const COMPRESSED: [(&[u8], &str); 6] = [
    (b"\x1f\x8b", "zcat"),
    (b"\x28\xb5\x2f\xfd", "zstdcat"),
    (b"\xfd7zXZ", "xzcat"),
    (b"BZh", "bzcat"),
    (b"PK\x03\x04", "unzip -p"),
    (b"\x04\x22\x4d\x18", "lz4cat"),
];
/// Enough bytes to tell all of those, and a program.
const SIGNATURE_LENGTH: u64 = 8;

/// One known error, however often it occurs, or the line that [`NOT_RECOGNISED`] shows.
#[derive(Serialize)]
pub struct Recognised {
    #[serde(flatten)]
    pub finding: Finding,
    pub source: Option<String>,
    pub symptom: bool,
    /// Where it first occurs, and what that line says.
    pub file: String,
    pub line: u64,
    pub text: String,
    /// The number of lines that have it.
    pub count: u64,
    /// The number of different ranks that those lines name.
    pub ranks: u32,
}

impl Recognised {
    fn new(finding: Finding, occurrences: Occurrences, logs: &[Log]) -> Self {
        Self {
            finding,
            source: None,
            symptom: false,
            file: logs[occurrences.first.log - 1].file.clone(),
            line: occurrences.first.line,
            text: occurrences.first_text,
            count: occurrences.lines,
            ranks: occurrences.ranks.count(),
        }
    }
}

#[derive(Serialize)]
pub struct Log {
    file: String,
    lines: u64,
}

#[derive(Serialize)]
pub struct Examined {
    format: u32,
    logs: Vec<Log>,
    /// The number of errors that were looked for.
    known_errors: usize,
    /// The gravest first, causes before symptoms, and then in the order of the logs.
    pub findings: Vec<Recognised>,
}

impl Examined {
    pub fn has_problem(&self) -> bool {
        let mut findings = self.findings.iter();
        findings.any(|found| found.finding.level > Level::Note)
    }

    pub fn text(&self) -> Result<String> {
        Templates::new(&[]).render("check-log.txt.j2", self)
    }
}

/// Searches the logs as if they were one. The fixes are fitted to `plan`.
pub fn examine(files: &[PathBuf], plan: Option<&Plan>, tables: &Tables) -> Result<Examined> {
    let table = tables.get::<ErrorTable>()?;
    let mut scan = Scan::new(&table);
    let mut logs = Vec::new();
    for file in files {
        let log = if file.as_os_str() == STANDARD_INPUT {
            read_log(&mut scan, io::stdin().lock(), Path::new("standard input"))?
        } else {
            let opened = File::open(file).map_err(|error| Error::io("read", file, &error))?;
            read_log(&mut scan, opened, file)?
        };
        logs.push(log);
    }
    let suspect = scan.suspect.take();
    let mut findings = findings(scan, &table, &logs, plan);
    if let Some(suspect) = suspect {
        let message = "This is the first line that looks like an error and is no known failure. It may be harmless.";
        let fix = "Read the lines around it. If it is the cause, a site can add it to the table `errors`.";
        let note = Finding::note(NOT_RECOGNISED, message).fix(fix);
        findings.push(Recognised::new(note, suspect, &logs));
    }
    Ok(Examined {
        format: FORMAT,
        known_errors: table.errors.len(),
        findings,
        logs,
    })
}

fn read_log(scan: &mut Scan<'_>, mut log: impl Read, name: &Path) -> Result<Log> {
    let unreadable = |error: io::Error| Error::io("read", name, &error);
    let file = name.display().to_string();
    let mut start = Vec::new();
    let mut signature = log.by_ref().take(SIGNATURE_LENGTH);
    signature.read_to_end(&mut start).map_err(unreadable)?;
    for (signature, unpacker) in COMPRESSED {
        if start.starts_with(signature) {
            return Err(Error::new(format!("{file} is compressed"))
                .fix(format!("run `{unpacker} FILE | gputune check --log -`")));
        }
    }
    // A program holds the texts of errors that it never printed.
    if start.starts_with(ELF_MAGIC) {
        return Err(Error::new(format!("{file} is a program, not a log"))
            .fix("leave out --log to examine a program"));
    }
    let lines = scan.read(start.chain(log)).map_err(unreadable)?;
    tracing::debug!("searched {lines} lines of {file}");
    Ok(Log { file, lines })
}

fn findings(
    scan: Scan<'_>,
    table: &ErrorTable,
    logs: &[Log],
    plan: Option<&Plan>,
) -> Vec<Recognised> {
    let mut found = Vec::new();
    for (entry, occurrences) in table.errors.iter().zip(scan.found) {
        if let Some(occurrences) = occurrences {
            found.push((entry, occurrences));
        }
    }
    found.sort_by_key(|(_, occurrences)| occurrences.first);
    let mut findings = Vec::new();
    for ((id, error), occurrences) in found {
        let finding = Finding::new(error.level, &KnownError::code(id), &error.cause);
        findings.push(Recognised {
            source: error.source.clone(),
            symptom: error.symptom,
            ..Recognised::new(finding.fix(error.fix_for(plan)), occurrences, logs)
        });
    }
    findings.sort_by_key(|found| (Reverse(found.finding.level), found.symptom));
    findings
}

/// The known errors in the output of a step that failed, as lines to put after its message. It is
/// empty if there are none.
pub fn explanation(output: &str, plan: Option<&Plan>) -> String {
    let findings = match findings_in(output, plan) {
        Ok(findings) => findings,
        // The step's own failure matters more than a fault in the user's table.
        Err(error) => return format!("\n  known failures were not looked for: {}", error.cause),
    };
    let mut text = String::new();
    for found in findings {
        let Finding { message, fix, .. } = found.finding;
        text += &format!("\n  known failure: {message}");
        text += &format!("\n    try: {}", fix.unwrap_or_default());
        if let Some(source) = found.source {
            text += &format!("\n    source: {source}");
        }
    }
    text
}

/// The cause of the first known error in `output`, for a message that has only one line.
pub fn likeliest_cause(output: &str) -> Option<String> {
    let first = findings_in(output, None).ok()?.into_iter().next()?;
    if first.finding.level == Level::Note {
        return None;
    }
    Some(first.finding.message)
}

fn findings_in(output: &str, plan: Option<&Plan>) -> Result<Vec<Recognised>> {
    let table = Tables::find(&[])?.get::<ErrorTable>()?;
    let mut scan = Scan::new(&table);
    let lines = scan.read(output.as_bytes()).expect("it is in memory");
    let file = String::new();
    Ok(findings(scan, &table, &[Log { file, lines }], plan))
}
