//! Walking one link in either direction, whatever its shape.

use std::sync::Arc;

use menba_model::vocabulary::Basis;
use menba_model::{FileId, Result, RunId};
use menba_records::{LineageTable, RecordSet, Row};

use crate::Evidence;
use crate::graph::{File, Link, Run};

/// What one output record cites in a link's input.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cited {
    Nothing,
    Whole,
    Rows(Vec<Row>),
}

/// What some output records cite in a link's input.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reach {
    pub rows: RecordSet,
    /// Whether they cite the input as a whole.
    pub whole: bool,
}

enum Shape {
    Nothing,
    Table(Arc<LineageTable>),
    /// Each of `rows` cites each of `cites`. An absent side is the whole file.
    Product {
        rows: Option<Arc<RecordSet>>,
        cites: Option<Arc<RecordSet>>,
    },
}

impl Link {
    /// The runs between the output's run and the input, nearest first.
    pub fn runs_passed(&self) -> &[RunId] {
        self.via.as_ref().map_or(&[], |via| &via.runs)
    }

    pub fn inputs_of(&self, evidence: &dyn Evidence, row: Row) -> Result<Cited> {
        let rows = match self.shape(evidence)? {
            Shape::Nothing => Vec::new(),
            Shape::Table(table) => table.inputs_of(row)?,
            Shape::Product {
                rows: Some(rows), ..
            } if !rows.contains(row) => Vec::new(),
            Shape::Product { cites: None, .. } => return Ok(Cited::Whole),
            Shape::Product {
                cites: Some(cites), ..
            } => cites.iter().collect(),
        };
        Ok(if rows.is_empty() {
            Cited::Nothing
        } else {
            Cited::Rows(rows)
        })
    }

    pub fn backward(&self, evidence: &dyn Evidence, outputs: &RecordSet) -> Result<Reach> {
        let mut reach = Reach::default();
        match self.shape(evidence)? {
            Shape::Nothing => {}
            Shape::Table(table) => reach.rows = table.backward(outputs)?,
            Shape::Product { .. } if outputs.is_empty() => {}
            Shape::Product {
                rows: Some(rows), ..
            } if rows.is_disjoint(outputs) => {}
            Shape::Product { cites: None, .. } => reach.whole = true,
            Shape::Product {
                cites: Some(cites), ..
            } => reach.rows = (*cites).clone(),
        }
        Ok(reach)
    }

    /// The records of `output` that cite any of these input records, or the input as a whole.
    pub fn forward(
        &self,
        evidence: &dyn Evidence,
        output: &File,
        inputs: &RecordSet,
    ) -> Result<RecordSet> {
        Ok(match self.shape(evidence)? {
            Shape::Nothing => RecordSet::new(),
            Shape::Table(table) => table.forward(inputs)?,
            Shape::Product { .. } if inputs.is_empty() => RecordSet::new(),
            Shape::Product {
                cites: Some(cites), ..
            } if cites.is_disjoint(inputs) => RecordSet::new(),
            Shape::Product {
                rows: Some(rows), ..
            } => (*rows).clone(),
            Shape::Product { rows: None, .. } => RecordSet::all(output.records),
        })
    }

    /// The records of `output` that cite anything.
    pub(crate) fn citing(&self, evidence: &dyn Evidence, output: &File) -> Result<RecordSet> {
        Ok(match self.shape(evidence)? {
            Shape::Nothing => RecordSet::new(),
            Shape::Table(table) => table.outputs()?,
            Shape::Product {
                cites: Some(cites), ..
            } if cites.is_empty() => RecordSet::new(),
            Shape::Product {
                rows: Some(rows), ..
            } => (*rows).clone(),
            Shape::Product { rows: None, .. } => RecordSet::all(output.records),
        })
    }

    /// Whether it names input records one by one.
    pub(crate) fn is_by_record(&self) -> bool {
        match self.basis {
            Basis::Match
            | Basis::Position
            | Basis::Reported
            | Basis::Experiment
            | Basis::Curation => true,
            Basis::Whole | Basis::Undeclared | Basis::None => false,
        }
    }

    fn shape(&self, evidence: &dyn Evidence) -> Result<Shape> {
        if let Some(edges) = &self.edges {
            return Ok(Shape::Table(evidence.table(edges)?));
        }
        if self.basis == Basis::None {
            return Ok(Shape::Nothing);
        }
        let (rows, cites) = self
            .via
            .as_ref()
            .map_or((None, None), |via| (via.rows, via.cites));
        Ok(Shape::Product {
            rows: rows.map(|rows| evidence.set(&rows)).transpose()?,
            cites: cites.map(|cites| evidence.set(&cites)).transpose()?,
        })
    }
}

impl Run {
    /// The rows of an input that the run was not given.
    pub(crate) fn withheld(&self, evidence: &dyn Evidence, file: FileId) -> Result<RecordSet> {
        let input = self.inputs.iter().find(|input| input.file == file);
        match input.and_then(|input| input.withheld) {
            Some(rows) => Ok((*evidence.set(&rows)?).clone()),
            None => Ok(RecordSet::new()),
        }
    }
}
