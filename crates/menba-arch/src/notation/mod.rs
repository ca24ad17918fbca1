//! One reader per notation.

mod archimate;
mod backstage;
mod bpmn;
mod plantuml;
mod structurizr;
mod xml;

use std::path::PathBuf;

use menba_model::Result;

use crate::Notation;
use crate::context::Context;

pub(crate) fn read(cx: &mut Context<'_>, files: &[PathBuf]) -> Result<()> {
    let read_file = match cx.options.notation {
        Notation::Backstage => return backstage::read(cx, files),
        Notation::PlantUml => return plantuml::read(cx, files),
        Notation::ArchiMate => archimate::read,
        Notation::Bpmn => bpmn::read,
        Notation::Structurizr => structurizr::read,
    };
    for path in files {
        let (source, bytes) = cx.begin_input(path)?;
        read_file(cx, source, &bytes)?;
    }
    Ok(())
}
