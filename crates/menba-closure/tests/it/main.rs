#![allow(clippy::unwrap_used)]

mod audit;
mod blocking;
mod bundle;
mod corpus;
mod damage;
mod forged;
mod indexes;
mod opacity;
mod published;
mod random;
mod recheck;
mod world;
