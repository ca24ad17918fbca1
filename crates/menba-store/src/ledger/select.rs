//! Which rows of a table to read.

use std::marker::PhantomData;

use menba_model::rows::{Column, Field, Row, Table, Value};

/// Rows of one table. They come in the order asked for, and then in the order of the primary key.
pub struct Select<R> {
    pub(super) query: Query,
    row: PhantomData<fn() -> R>,
}

pub(super) struct Query {
    pub table: &'static Table,
    /// A row passes if each of these columns has one of its values.
    pub filters: Vec<(&'static str, Vec<Value>)>,
    /// Columns, and whether each descends.
    pub order: Vec<(&'static str, bool)>,
    pub limit: Option<u64>,
}

impl<R: Row> Select<R> {
    pub fn all() -> Self {
        Self {
            query: Query::all(R::TABLE),
            row: PhantomData,
        }
    }

    /// Keeps the rows that have this value. `None` finds null.
    #[must_use]
    pub fn eq<T: Field>(self, column: Column<R, T>, value: impl Into<T>) -> Self {
        self.any_of(column, [value])
    }

    /// Keeps the rows that have one of these values, in one statement however many they are.
    #[must_use]
    pub fn any_of<T: Field>(
        mut self,
        column: Column<R, T>,
        values: impl IntoIterator<Item = impl Into<T>>,
    ) -> Self {
        let values = values.into_iter().map(|value| value.into().to_value());
        self.query.filters.push((column.name(), values.collect()));
        self
    }

    #[must_use]
    pub fn ascending<T>(mut self, column: Column<R, T>) -> Self {
        self.query.order.push((column.name(), false));
        self
    }

    #[must_use]
    pub fn descending<T>(mut self, column: Column<R, T>) -> Self {
        self.query.order.push((column.name(), true));
        self
    }

    #[must_use]
    pub fn limit(mut self, limit: u64) -> Self {
        self.query.limit = Some(limit);
        self
    }
}

impl Query {
    pub fn all(table: &'static Table) -> Self {
        Self {
            table,
            filters: Vec::new(),
            order: Vec::new(),
            limit: None,
        }
    }
}
