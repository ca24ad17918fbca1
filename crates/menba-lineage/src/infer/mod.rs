//! Finds the rules that a step lacks: from the bytes where they tell, else by experiment.
//!
//! The files beside this one each propose rules of one shape. `search` has trials choose among
//! them, and the result is evaluated once more as any rule is. Nothing else is returned.

mod computed;
mod condition;
mod exclusion;
mod fit;
mod group;
mod hits;
mod key;
mod lab;
mod mentions;
mod offers;
mod pair;
mod probe;
mod record;
mod search;
mod sieve;
mod spans;
mod study;
mod table;
#[cfg(test)]
mod tests;
mod total;

pub use lab::Lab;
pub use study::{Finding, Inferred, Key, infer};
