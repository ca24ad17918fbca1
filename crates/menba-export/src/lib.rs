//! Standard provenance formats out of menba.
