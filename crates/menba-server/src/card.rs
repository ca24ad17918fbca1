//! A release's data card: one HTML file that needs nothing else.

use std::collections::HashSet;
use std::fmt::{self, Write};

use menba_core::query::{FileSummary, Page, StepSummary, Summary, View};
use menba_model::{Code, Error, Result};

use crate::Diagram;
use crate::markup::{Text, cut, number};

const SAMPLE_RECORDS: usize = 5;
/// In characters. A longer value opens on a click.
const UNFOLDED: usize = 120;
const STYLE: &str = concat!(include_str!("../pages/base.css"), include_str!("card.css"));

/// Describes a release from its public projection.
///
/// # Errors
///
/// Refuses an audit view, whose summary would disclose restricted evidence.
pub fn data_card(view: &View) -> Result<String> {
    if view.graph().disclosure.is_none() {
        return Err(Error::refused(
            Code::NotPublic,
            "a data card needs the public projection",
        ));
    }
    let summary = view.summary(1)?;
    let mut samples = Vec::new();
    for file in summary.files.iter().filter(|file| file.r#final) {
        samples.push((
            file,
            view.records(&file.name, None, None, Page::new(SAMPLE_RECORDS, 0))?,
        ));
    }
    let mut html = String::new();
    let mut write = || {
        head(&summary, &mut html)?;
        takedowns(&summary, &mut html)?;
        for (file, listing) in &samples {
            output(file, &listing.records, &mut html)?;
        }
        sources(&summary, &mut html)?;
        let svg = Diagram::of(&summary).to_svg();
        write!(
            html,
            r#"<h2>How it was made</h2><div class="card scroll centre" tabindex="0">{svg}</div>"#
        )?;
        for step in &summary.steps {
            flows(step, &mut html)?;
        }
        assurance(&summary, &mut html)
    };
    write().expect("writing to a string does not fail");
    Ok(html + "</main></html>\n")
}

fn head(summary: &Summary, html: &mut String) -> fmt::Result {
    let release = Text(summary.scope.release.as_deref().unwrap_or_default());
    let finals = summary.files.iter().filter(|file| file.r#final);
    let records: u64 = finals.map(|file| u64::from(file.records)).sum();
    write!(
        html,
        r#"<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{release}</title><style>{STYLE}</style>
<main><p class="eyebrow">Data card · <bdi>{}</bdi></p><h1><bdi>{release}</bdi></h1>
<dl class="stats"><div><dt>Records</dt><dd>{}</dd></div><div><dt>Sources</dt><dd>{}</dd></div>
<div><dt>Steps</dt><dd>{}</dd></div><div><dt>Licence</dt><dd>{}</dd></div></dl>
"#,
        Text(&summary.scope.project),
        number(records),
        summary.sources.len(),
        summary.steps.len(),
        Text(summary.license.as_deref().unwrap_or("unknown")),
    )
}

fn takedowns(summary: &Summary, html: &mut String) -> fmt::Result {
    if let Some(made) = &summary.scope.retracted {
        let day = Text(made.get(..10).unwrap_or(made));
        write!(
            html,
            r#"<p class="card"><b>This release was retracted on {day}.</b> Its records are not shown.</p>"#
        )?;
    }
    for notice in &summary.scope.withdrawals {
        write!(
            html,
            r#"<p class="card"><b>Withdrawn since publication:</b> {} of the records of <bdi>{}</bdi>. They are not shown.</p>"#,
            number(notice.count.unwrap_or_default()),
            Text(notice.file.as_deref().unwrap_or_default())
        )?;
    }
    Ok(())
}

fn table(
    html: &mut String,
    header: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> fmt::Result {
    html.push_str(r#"<div class="card scroll flush" tabindex="0"><table><thead><tr>"#);
    for name in header {
        write!(html, r#"<th scope="col"><bdi>{}</bdi></th>"#, Text(name))?;
    }
    html.push_str("</tr></thead><tbody>");
    for row in rows {
        html.push_str("<tr>");
        for cell in row {
            let (start, whole) = (cut(&cell, UNFOLDED), Text(&cell));
            match start == cell {
                true => write!(html, "<td><bdi>{whole}</bdi></td>")?,
                false => write!(
                    html,
                    "<td><details><summary><bdi>{}</bdi></summary><bdi>{whole}</bdi></details></td>",
                    Text(&start)
                )?,
            }
        }
        html.push_str("</tr>");
    }
    writeln!(html, "</tbody></table></div>")
}

fn output(
    file: &FileSummary,
    records: &[menba_core::query::RecordInfo],
    html: &mut String,
) -> fmt::Result {
    write!(
        html,
        r#"<h2><bdi>{}</bdi></h2><p class="muted">The first {} of {} records. SHA-256 <code>{}</code></p>"#,
        Text(&file.name),
        records.len(),
        number(file.records),
        file.sha256
    )?;
    let values: Vec<_> = records.iter().filter_map(|it| it.values.as_ref()).collect();
    let (named, mut seen) = (values.iter().flat_map(|it| it.iter()), HashSet::new());
    let fields = Vec::from_iter(named.map(|(field, _)| field).filter(|it| seen.insert(*it)));
    let rows = records.iter().map(|record| {
        let Some(values) = record.values.as_ref() else {
            return Vec::from_iter(record.withdrawn.then(|| "(withdrawn)".to_owned()));
        };
        let value = |wanted: &&str| values.iter().find(|(field, _)| field == wanted)?.1;
        let cells = fields
            .iter()
            .map(|field| value(field).unwrap_or_default().to_owned());
        cells.collect()
    });
    table(html, &fields, rows)
}

fn sources(summary: &Summary, html: &mut String) -> fmt::Result {
    html.push_str("<h2>Sources</h2>");
    for source in &summary.sources {
        let name = Text(source.name.as_deref().unwrap_or("Not disclosed"));
        write!(
            html,
            r#"<div class="card"><h3><bdi>{name}</bdi></h3><dl class="fields">"#
        )?;
        let own = (source.license_fields.first()).map(|_| source.license_fields.join(", "));
        for (label, value) in [
            ("Licence", &source.license),
            ("Each record's licence is in", &own),
            ("Credit", &source.attribution),
            ("Version", &source.version),
            ("Address", &source.url),
            ("Evidence", &Some(source.class.to_string())),
        ] {
            if let Some(value) = value {
                write!(html, "<dt>{label}</dt><dd><bdi>{}</bdi></dd>", Text(value))?;
            }
        }
        writeln!(html, "</dl></div>")?;
    }
    Ok(())
}

fn flows(step: &StepSummary, html: &mut String) -> fmt::Result {
    for input in step.inputs.iter().filter(|input| input.by_record) {
        write!(
            html,
            r#"<div class="card"><h3><bdi>{}</bdi> <span class="muted">read {} records of <bdi>{}</bdi></span></h3>"#,
            Text(&step.step),
            number(input.records),
            Text(&input.file)
        )?;
        let excluded = input
            .excluded
            .iter()
            .map(|it| (it.reason.as_str(), it.count));
        let bands: Vec<_> = [("kept", input.kept)].into_iter().chain(excluded).collect();
        html.push_str(r#"<div class="bar" aria-hidden="true">"#);
        for (band, count) in bands.iter().filter(|(_, count)| *count > 0) {
            write!(
                html,
                r#"<span class="band-{band}" style="flex-grow: {count}"></span>"#
            )?;
        }
        html.push_str(r#"</div><ul class="legend">"#);
        for (band, count) in &bands {
            let (count, label) = (number(*count), band.replace('_', " "));
            write!(
                html,
                r#"<li class="band-{band}"><b>{count}</b> {label}</li>"#
            )?;
        }
        writeln!(html, "</ul></div>")?;
    }
    Ok(())
}

fn assurance(summary: &Summary, html: &mut String) -> fmt::Result {
    let Some(report) = &summary.report else {
        return Ok(());
    };
    let faults: u64 = report.blocking.values().map(|set| set.count).sum();
    write!(
        html,
        r#"<h2>What was checked</h2><div class="card"><p>The release's closure report counts {} faults in its {} blocking sets. To check that yourself, run <code>menba verify</code> on the bundle.</p>"#,
        number(faults),
        report.blocking.len()
    )?;
    if !summary.lineage.is_empty() {
        html.push_str("<h3>Lineage</h3><ul>");
        for step in &summary.lineage {
            write!(
                html,
                "<li>{}: {}</li>",
                Text(&step.step),
                Text(&step.summary)
            )?;
        }
        html.push_str("</ul>");
    }
    if !report.limitations.is_empty() {
        html.push_str("<h3>Limitations</h3><ul>");
        for limitation in &report.limitations {
            write!(
                html,
                "<li>{} <code>{limitation}</code></li>",
                limitation.meaning()
            )?;
        }
        html.push_str("</ul>");
    }
    write!(
        html,
        r#"<dl class="fields"><dt>Validator</dt><dd>{}</dd>"#,
        Text(&report.validator)
    )?;
    if let Some(root) = report.public_root {
        write!(html, "<dt>Public root</dt><dd><code>{root}</code></dd>")?;
    }
    writeln!(html, "</dl></div>")
}
