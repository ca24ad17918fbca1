// Generated from contract/provenance-contract.yml. Do not edit.

pub(super) const CURRENT: Version = Version { number: 2, root: "63364ceacf3b64c7da007e82d3f8d5b0c2be473723b933a093d8266158774f14", sqlite: include_str!("sqlite.sql"), postgres: include_str!("postgres.sql") };

const EARLIER: &[Version] = &[
    Version { number: 1, root: "0f5f1c80a2fa809b30cf3bfa0c8a42fa77e2b6784a84537d989c5def662d92a8", sqlite: include_str!("released/1/sqlite.sql"), postgres: include_str!("released/1/postgres.sql") },
];
