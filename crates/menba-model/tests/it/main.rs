//! The model, against published vectors and naive versions.

mod canonical;
mod identity;
mod merkle;
mod nearest;
mod order;
mod yaml;
