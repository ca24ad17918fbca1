//! The protocol, through the library.
