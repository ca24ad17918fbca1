//! Reports in JSONL: a line for each output record, or for each excluded record.

use std::borrow::Cow;

use menba_model::Result;
use menba_records::Dataset;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::file::StepRow;
use crate::report::line::{Citation, FieldRange, Line, Pick, malformed};

const FORMS: &str = r#"write `{"output": FILE, "row": N, "from": [{"input": FILE, "row": N}]}` or `{"exclude": FILE, "row": N, "reason": REASON}`"#;

/// serde borrows a `Cow` only where it is a field by itself.
#[derive(Deserialize)]
#[serde(transparent)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "an object",
    bound(deserialize = "'de: 'a")
)]
struct JsonLine<'a> {
    output: Option<Text<'a>>,
    exclude: Option<Text<'a>>,
    row: Option<u64>,
    key: Option<&'a RawValue>,
    from: Option<Vec<JsonCitation<'a>>>,
    reason: Option<Text<'a>>,
    of: Option<&'a RawValue>,
    same: Option<Vec<String>>,
    near: Option<Vec<String>>,
    assertion: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "an object",
    bound(deserialize = "'de: 'a")
)]
struct JsonCitation<'a> {
    input: Option<Text<'a>>,
    row: Option<u64>,
    key: Option<&'a RawValue>,
    assertion: Option<Text<'a>>,
    #[serde(default)]
    spans: Vec<FieldRange>,
}

pub(super) fn read(
    report: &Dataset,
    add: &mut dyn FnMut(u64, Result<Line<'_>>) -> Result<()>,
) -> Result<()> {
    report.scan(&[], |record| {
        add(record.line().unwrap_or_default(), line(record.bytes()?))
    })?;
    Ok(())
}

fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T> {
    serde_json::from_slice(json).map_err(|cause| {
        // Its position is within one line, and the caller names the real one.
        let position = format!(" at line {} column {}", cause.line(), cause.column());
        malformed(
            format!("{:.300}", cause.to_string().trim_end_matches(&position)),
            FORMS,
        )
        .caused_by(cause)
    })
}

fn line(json: &[u8]) -> Result<Line<'_>> {
    let line: JsonLine<'_> = parse(json)?;
    let from = line
        .from
        .map(|from| from.into_iter().map(citation).collect());
    Ok(Line {
        output: line.output.map(|text| text.0),
        exclude: line.exclude.map(|text| text.0),
        record: pick(line.row, line.key)?,
        from: from.transpose()?,
        reason: line.reason.map(|text| text.0),
        of: line.of.map(representative).transpose()?,
        same: line.same.unwrap_or_default(),
        near: line.near.unwrap_or_default(),
        assertion: line.assertion.map(|text| text.0),
    })
}

fn citation(citation: JsonCitation<'_>) -> Result<Citation<'_>> {
    Ok(Citation {
        input: citation.input.map(|text| text.0),
        record: pick(citation.row, citation.key)?,
        assertion: citation.assertion.map(|text| text.0),
        spans: citation.spans,
    })
}

fn representative(of: &RawValue) -> Result<Citation<'_>> {
    if of.get().starts_with('{') {
        return citation(parse(of.get().as_bytes())?);
    }
    let row = of.get().parse().map_err(|_| {
        malformed(
            "`of` is neither a row nor an object",
            r#"write `"of": 17`, `"of": {"key": KEY}` or `"of": {"input": FILE, "row": 17}`"#,
        )
    })?;
    Ok(Citation {
        record: pick(Some(row), None)?,
        ..Citation::default()
    })
}

fn pick(row: Option<u64>, key: Option<&RawValue>) -> Result<Pick<'_>> {
    let key = key.map(|key| {
        if key.get().starts_with('[') {
            let values: Vec<&RawValue> = parse(key.get().as_bytes())?;
            values.into_iter().map(key_value).collect()
        } else {
            Ok(vec![key_value(key)?])
        }
    });
    let key = key.transpose()?;
    Ok(Pick {
        row: row.map(StepRow),
        key,
    })
}

/// A number is its text as written.
fn key_value(value: &RawValue) -> Result<Cow<'_, str>> {
    let json = value.get();
    match json.bytes().next() {
        Some(b'"') => Ok(parse::<Text<'_>>(json.as_bytes())?.0),
        Some(b'[' | b'{' | b'n') => Err(malformed(
            "a value of a key is null, a list or an object",
            "give text or a number, or name the record by `row`",
        )),
        _ => Ok(json.into()),
    }
}
