//! Formats, record indexes, record sets and lineage tables of menba.
