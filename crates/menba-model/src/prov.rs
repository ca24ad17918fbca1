//! The PROV-O terms, and their companions, that every RDF writer of menba shares.

macro_rules! vocabulary {
    ($namespace:literal; $($constant:ident = $name:literal,)*) => {
        pub const NAMESPACE: &str = $namespace;
        $(pub const $constant: &str = concat!($namespace, $name);)*
    };
}

vocabulary! {
    "http://www.w3.org/ns/prov#";
    ACTIVITY = "Activity",
    BUNDLE = "Bundle",
    COLLECTION = "Collection",
    DERIVATION = "Derivation",
    ENTITY = "Entity",
    PERSON = "Person",
    SOFTWARE_AGENT = "SoftwareAgent",
    ALTERNATE_OF = "alternateOf",
    ENDED_AT_TIME = "endedAtTime",
    ENTITY_PROPERTY = "entity",
    GENERATED_AT_TIME = "generatedAtTime",
    HAD_ACTIVITY = "hadActivity",
    QUALIFIED_DERIVATION = "qualifiedDerivation",
    SPECIALIZATION_OF = "specializationOf",
    STARTED_AT_TIME = "startedAtTime",
    USED = "used",
    WAS_ASSOCIATED_WITH = "wasAssociatedWith",
    WAS_DERIVED_FROM = "wasDerivedFrom",
    WAS_GENERATED_BY = "wasGeneratedBy",
}

/// Dublin Core terms.
pub mod dct {
    vocabulary! {
        "http://purl.org/dc/terms/";
        IDENTIFIER = "identifier",
        IS_PART_OF = "isPartOf",
        SOURCE = "source",
    }
}

/// Schema.org.
pub mod schema {
    vocabulary! {
        "https://schema.org/";
        SOFTWARE_APPLICATION = "SoftwareApplication",
        EMAIL = "email",
        NAME = "name",
        SHA256 = "sha256",
        SOFTWARE_VERSION = "softwareVersion",
        URL = "url",
        VERSION = "version",
    }
}
