//! Namespaces, and `term!(prefix:name)` for the IRI of a term in one of them.

macro_rules! namespaces {
    ($($prefix:ident = $iri:literal,)*) => {
        macro_rules! namespace {
            $(($prefix) => { $iri };)*
        }

        pub(crate) const PREFIXES: &[(&str, &str)] = &[$((stringify!($prefix), $iri),)*];
    };
}

namespaces! {
    adms = "http://www.w3.org/ns/adms#",
    am = "https://meta.linked.archi/archimate3/onto#",
    amvp = "https://meta.linked.archi/archimate3/viewpoints#",
    arch = "https://meta.linked.archi/core#",
    archvis = "https://meta.linked.archi/core-vis#",
    bpmn = "https://meta.linked.archi/bpmn/onto#",
    bpmndi = "https://meta.linked.archi/bpmn/di#",
    bpmnvp = "https://meta.linked.archi/bpmn/viewpoints#",
    bs = "https://meta.linked.archi/backstage/onto#",
    c4 = "https://meta.linked.archi/c4/onto#",
    c4vp = "https://meta.linked.archi/c4/viewpoints#",
    dct = "http://purl.org/dc/terms/",
    di = "https://meta.linked.archi/bpmn/di-core#",
    infra = "https://meta.linked.archi/bpmn/infra#",
    owl = "http://www.w3.org/2002/07/owl#",
    prov = "http://www.w3.org/ns/prov#",
    rdf = "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    rdfs = "http://www.w3.org/2000/01/rdf-schema#",
    schema = "https://schema.org/",
    sh = "http://www.w3.org/ns/shacl#",
    skos = "http://www.w3.org/2004/02/skos/core#",
    structurizr = "https://meta.linked.archi/c4/structurizr#",
    uml = "https://meta.linked.archi/uml/onto#",
    umlvp = "https://meta.linked.archi/uml/viewpoints#",
    vann = "http://purl.org/vocab/vann/",
    xsd = "http://www.w3.org/2001/XMLSchema#",
}

/// A constant for a bare or quoted name; a `String` for a `(computed)` one, which is escaped.
macro_rules! term {
    ($prefix:ident : $name:ident) => {
        concat!(namespace!($prefix), stringify!($name))
    };
    ($prefix:ident : $name:literal) => {
        concat!(namespace!($prefix), $name)
    };
    ($prefix:ident : ($name:expr)) => {
        format!("{}{}", namespace!($prefix), $crate::iri::segment(&$name))
    };
}
