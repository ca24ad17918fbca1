//! Architecture models to RDF, with PROV-O provenance.
