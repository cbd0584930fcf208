//! Findings in the protocol's form.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use stridewise_core::{Diagnostic, RuleInfo, Severity};
use stridewise_host::{state_dir, write_atomically};
use tower_lsp::Client;
use tower_lsp::lsp_types::{self, CodeDescription, DiagnosticSeverity, NumberOrString, Url};

use crate::snapshot::Snapshot;
use crate::text::Text;

/// Nobody reads more, and sending them holds up the other documents.
const MAX_FINDINGS: usize = 1000;

/// Something to say beside a line that is no finding, such as the result of a run.
pub(crate) struct Remark {
    pub(crate) bytes: Range<usize>,
    pub(crate) text: String,
}

/// The diagnostics of each part of a document, in order.
type ByPart = Vec<Vec<lsp_types::Diagnostic>>;

/// Sends the diagnostics of each part of the document, unless a newer text has come in.
pub(crate) async fn publish(client: &Client, snapshot: &Snapshot, remarks: &[Remark]) -> ByPart {
    let all = of_parts(snapshot, remarks);
    for (part, diagnostics) in snapshot.text.parts.iter().zip(&all).take_while(|_| !snapshot.is_stale()) {
        client.publish_diagnostics(part.uri.clone(), diagnostics.clone(), Some(part.version)).await;
    }
    all
}

pub(crate) fn of_parts(snapshot: &Snapshot, remarks: &[Remark]) -> ByPart {
    let text = &snapshot.text;
    let own: Vec<Remark> = unchecked(snapshot).into_iter().chain(left_out(snapshot)).collect();
    let remarks = remarks.iter().chain(&own).filter_map(|remark| {
        let (part, range) = text.locate(remark.bytes.clone())?;
        Some((&part.uri, plain(range, DiagnosticSeverity::INFORMATION, remark.text.clone())))
    });
    let mut by_part: HashMap<&Url, Vec<_>> = HashMap::new();
    let findings = snapshot.diagnostics().take(MAX_FINDINGS).filter_map(|found| convert(found, text));
    for (uri, diagnostic) in findings.chain(remarks) {
        by_part.entry(uri).or_default().push(diagnostic);
    }
    text.parts.iter().map(|part| by_part.remove(&part.uri).unwrap_or_default()).collect()
}

/// A limit that was met, and each kernel that was not run. A lens speaks for one that was.
fn unchecked(snapshot: &Snapshot) -> Vec<Remark> {
    let Some(analysis) = &snapshot.analysis else { return Vec::new() };
    let limit = analysis
        .incomplete
        .iter()
        .chain(&analysis.given_up)
        .map(|why| Remark { bytes: 0..0, text: format!("this file was not analysed to the end: {why}") });
    let kernels = analysis.kernels.iter().filter(|kernel| kernel.instances.is_empty()).filter_map(|kernel| {
        let text = format!("`{}` is not checked: {}", kernel.name, kernel.unchecked.as_ref()?);
        Some(Remark { bytes: kernel.location.bytes.clone(), text })
    });
    limit.chain(kernels).collect()
}

fn left_out(snapshot: &Snapshot) -> Option<Remark> {
    let bytes = snapshot.diagnostics().nth(MAX_FINDINGS)?.location.bytes.clone();
    Some(Remark {
        bytes,
        text: format!("only the first {MAX_FINDINGS} findings are shown; `check` lists all"),
    })
}

fn plain(range: lsp_types::Range, severity: DiagnosticSeverity, message: String) -> lsp_types::Diagnostic {
    let source = Some("stridewise".into());
    lsp_types::Diagnostic { range, severity: Some(severity), source, message, ..Default::default() }
}

/// The diagnostic, and the file or cell that it belongs to.
pub(crate) fn convert<'a>(found: &Diagnostic, text: &'a Text) -> Option<(&'a Url, lsp_types::Diagnostic)> {
    let (part, range) = text.locate(found.location.bytes.clone())?;
    let severity = match found.severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Hint => DiagnosticSeverity::HINT,
    };
    let related = found.related.iter().filter_map(|related| {
        let location = text.location(&related.location)?;
        Some(lsp_types::DiagnosticRelatedInformation { location, message: related.message.clone() })
    });
    let instances = found.instances_in_words();
    let lines: Vec<&str> =
        [&found.message].into_iter().chain(&found.notes).chain(&instances).map(String::as_str).collect();
    let diagnostic = lsp_types::Diagnostic {
        code: Some(NumberOrString::String(found.code.into())),
        code_description: rule_link(found.code).map(|href| CodeDescription { href }),
        related_information: Some(related.collect()),
        ..plain(range, severity, lines.join("\n"))
    };
    Some((&part.uri, diagnostic))
}

/// Rules link to pages that this binary writes, so they match its version and need no network.
fn rule_link(code: &str) -> Option<Url> {
    static PAGES: OnceLock<HashMap<&str, Url>> = OnceLock::new();
    let all = || stridewise_core::rules().into_iter().filter_map(|rule| Some((rule.code, write_page(rule)?)));
    PAGES.get_or_init(|| all().collect()).get(code).cloned()
}

fn write_page(rule: RuleInfo) -> Option<Url> {
    let folder = state_dir()?.join("rules");
    let path = folder.join(rule.code).with_extension("md");
    let page = format!("# {}\n\n{}\n\n{}\n", rule.code, rule.summary, rule.explanation.trim());
    if std::fs::read(&path).ok().as_deref() != Some(page.as_bytes()) {
        std::fs::create_dir_all(folder).ok()?;
        write_atomically(&path, page.as_bytes()).ok()?;
    }
    Url::from_file_path(path).ok()
}
