//! pandas keeps an index of evenly spaced numbers in the metadata alone, as a range. With rows gone
//! that no longer fits, and pandas would number the rest from 0, so the copy gets it as a column.

use std::sync::Arc;

use menba_model::Result;
use parquet::basic::{Repetition, Type as Physical};
use parquet::file::metadata::KeyValue;
use parquet::schema::types::{Type, TypePtr};
use serde_json::{Value, json};

use super::arrow::ArrowSchema;
use crate::format::parquet::file::{ParquetFile, corrupt};

const KEY: &str = "pandas";

pub(super) struct RangeIndex {
    column: String,
    start: i64,
    step: i64,
}

impl RangeIndex {
    /// Makes the metadata fit a copy of `kept` rows, and gives the index that needs a column.
    pub fn rewrite(
        file: &ParquetFile,
        kept: usize,
        pairs: &mut [KeyValue],
        mut arrow: Option<&mut ArrowSchema>,
    ) -> Option<Self> {
        let text = pairs.iter_mut().find(|it| it.key == KEY)?.value.as_mut()?;
        let mut metadata: Value = serde_json::from_str(text).ok()?;
        let [range] = metadata
            .get_mut("index_columns")?
            .as_array_mut()?
            .as_mut_slice()
        else {
            return None;
        };
        let number = |name| range.get(name).and_then(Value::as_i64);
        let (start, stop, step) = (number("start")?, number("stop")?, number("step")?);
        let span = (i128::from(stop) - i128::from(start)) * i128::from(step.signum());
        let length = u128::try_from(span)
            .ok()
            .filter(|_| step != 0)?
            .div_ceil(step.unsigned_abs().into());
        if length != u128::from(file.rows()) {
            return None;
        }
        let name = range["name"].clone();
        // The default index is the rows' places, as in any other format, and no reader expects a column for it.
        let index = if (start, step) == (0, 1) && name.is_null() {
            range["stop"] = kept.into();
            None
        } else {
            let schema = file.metadata().file_metadata().schema();
            let is_free = |name: &String| schema.get_fields().iter().all(|it| it.name() != name);
            let unnamed = (0..).map(|level| format!("__index_level_{level}__"));
            let column = name
                .as_str()
                .map(str::to_owned)
                .into_iter()
                .chain(unnamed)
                .find(is_free)?;
            *range = column.as_str().into();
            metadata.get_mut("columns")?.as_array_mut()?.push(json!({
                "name": name, "field_name": column, "pandas_type": "int64", "numpy_type": "int64", "metadata": null,
            }));
            if let Some(arrow) = &mut arrow {
                arrow.add_integers(&column);
            }
            Some(Self {
                column,
                start,
                step,
            })
        };
        let changed = metadata.to_string();
        text.clone_from(&changed);
        if let Some(arrow) = arrow {
            arrow.replace(KEY, &changed, pairs);
        }
        index
    }

    pub fn column(&self) -> Result<TypePtr> {
        let column = Type::primitive_type_builder(&self.column, Physical::INT64)
            .with_repetition(Repetition::REQUIRED);
        column.build().map(Arc::new).map_err(corrupt)
    }

    pub fn label(&self, position: u32) -> i64 {
        self.start
            .wrapping_add(self.step.wrapping_mul(position.into()))
    }
}
