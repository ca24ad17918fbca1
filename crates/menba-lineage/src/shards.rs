//! Under `foreach`, which shard of the input made each shard of an output.

use std::collections::HashMap;

use menba_pipeline::Step;
use menba_records::Row;

use crate::column::Column;
use crate::file::StepFile;

pub(crate) struct Origins {
    /// For each shard of the output, that of the input.
    pub of_output: Vec<usize>,
    /// The output's rows up to the end of each shard.
    ends: Vec<Row>,
    /// Each shard of the input, as a value to match on.
    labels: Vec<String>,
}

impl Origins {
    /// Absent unless the step runs for each shard of this input.
    pub fn of(step: &Step, output: &StepFile<'_>, input: &StepFile<'_>) -> Option<Self> {
        let foreach = step.foreach().filter(|it| it.input == input.name())?;
        let glob = &step.outputs.get(output.name())?.file.path;
        let made = (input.file.parts.iter().enumerate())
            .map(|(shard, part)| Some((foreach.output_of(glob, &part.path)?, shard)));
        let made: HashMap<String, usize> = made.collect::<Option<_>>()?;
        let parts = output.file.parts.iter();
        let ends = parts.clone().scan(0, |end, part| {
            *end += part.records;
            Some(*end)
        });
        Some(Self {
            of_output: (parts.map(|it| made.get(&it.path).copied())).collect::<Option<_>>()?,
            ends: ends.collect(),
            labels: (0..input.file.parts.len())
                .map(|it| it.to_string())
                .collect(),
        })
    }

    /// The label of the shard that made this row of the output.
    pub fn label_for(&self, row: Row) -> &str {
        &self.labels[self.of_output[self.ends.partition_point(|end| *end < row)]]
    }

    /// Each record's shard.
    pub fn labels_of(&self, input: &StepFile<'_>) -> Column {
        let mut column = Column::with_capacity(input.file.records as usize);
        for (part, label) in input.file.parts.iter().zip(&self.labels) {
            (0..part.records).for_each(|_| column.push(Some(label)));
        }
        column
    }
}
