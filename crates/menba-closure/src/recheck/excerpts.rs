//! Reads the text of a bundled source's records: for the values that links compare, and for keys.

use menba_model::Result;
use menba_records::{RecordDecoder, RecordSet, Row, Side, tie_spellings};

use super::view::{Mark, View, add_marks, distinct};
use crate::Bundle;
use crate::bundle::excerpt::Line;
use crate::graph::File;

#[derive(Default)]
pub(super) struct Read {
    /// For each view, in the order of the rows.
    pub marks: Vec<Vec<(Row, Mark)>>,
    /// The records whose line has another key than its text.
    pub miskeyed: RecordSet,
}

pub(super) fn read(bundle: &Bundle, file: &File, views: &[View]) -> Result<Read> {
    let mut read = Read {
        marks: vec![Vec::new(); views.len()],
        ..Read::default()
    };
    let (profile, key) = (&file.profile, &file.profile.key_fields());
    let (fields, places) = distinct(views.iter().map(|view| &view.field).chain(key));
    let (of_views, of_key) = places.split_at(views.len());
    let Some(reader) = bundle.reader(file)?.filter(|_| !fields.is_empty()) else {
        return Ok(read);
    };
    let decoder = RecordDecoder::new(profile, reader.columns(), &fields);
    let visit = |(marks, miskeyed): &mut (Vec<Vec<_>>, Vec<Row>), line: Line<'_>| {
        let Some(text) = line.payload() else {
            return Ok(());
        };
        marks.resize(views.len(), Vec::new());
        let decoded = decoder.decode(&text, |values| {
            for ((view, marks), place) in views.iter().zip(marks).zip(of_views) {
                if let Some(value) = values.get(*place) {
                    add_marks(
                        marks,
                        line.row,
                        view.form.marks(Side::Input, profile.format, value),
                    );
                }
            }
            let own = Vec::from_iter(of_key.iter().map(|place| values.get(*place)));
            let stated = line.key();
            // A key is left out if any of its values is null.
            let agrees = match stated.is_empty() {
                true => own.is_empty() || own.iter().any(|it| it.flatten().is_none()),
                false => {
                    let is_stated = |(own, it): (&Option<_>, &&str)| {
                        own.is_none_or(|own| {
                            tie_spellings(profile.format, own)
                                .any(|own| own.as_deref() == Some(*it))
                        })
                    };
                    own.len() == stated.len() && own.iter().zip(&stated).all(is_stated)
                }
            };
            miskeyed.extend((!agrees).then_some(line.row));
        });
        decoded.map_err(|error| error.at(format_args!("`{}` row {}", file.name, line.row)))
    };
    reader.fold_into(visit, |(marks, miskeyed)| {
        (read.marks.iter_mut().zip(marks)).for_each(|(all, more)| all.extend(more));
        read.miskeyed.extend(miskeyed);
    })?;
    Ok(read)
}
