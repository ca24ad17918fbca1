use menba_arch::Notation::Backstage;

use crate::support::{Case, SHA};

fn component(name: &str, spec: &str) -> String {
    format!("kind: Component\nmetadata: {{ name: {name} }}\nspec: {{ {spec} }}\n")
}

#[test]
fn entities_and_their_relations() {
    Case::small(Backstage).run().warns(&[]).check(
        r#"
        element/component/default/loans a bs:Component
        element/component/default/loans a arch:ModelConcept
        element/component/default/loans arch:inModel model
        element/component/default/loans skos:prefLabel 'Ödünç "verme" <masası>'@en
        element/component/default/loans skos:definition 'Lends books'
        element/component/default/loans bs:tag 'desk'
        element/component/default/loans bs:techdocsRef 'dir:.'
        element/component/default/loans bs:lifecycleState bs:Production
        element/component/default/loans bs:componentType bs:ServiceType
        element/component/default/loans/link/* a bs:Link
        element/component/default/loans/property/* schema:value '2'
        element/component/default/loans bs:providesAPI element/api/default/loans
        element/component/default/loans bs:usesResource element/resource/stock/shelves
        element/component/default/loans bs:dependsOn element/component/default/fines
        !element/component/default/fines a ?
        element/api/default/loans bs:entityRef 'API:default/loans'
        element/api/default/loans bs:apiType bs:OpenAPI
        element/api/default/loans bs:definitionLocation './loans.json'
        element/api/default/loans bs:qualifiedOwnership relationship/ownedBy--api-default-loans--group-default-desk
        relationship/ownedBy--api-default-loans--group-default-desk rdf:reifies <<element/api/default/loans bs:ownedBy element/group/default/desk>>
        element/group/default/desk bs:groupType bs:TeamGroupType
        element/group/default/desk bs:email 'desk@example.org'
        element/group/default/returns bs:childOf element/group/default/desk
        element/user/default/clerk bs:memberOf element/group/default/desk
        element/api/default/loans dct:isPartOf folder/Elements
        folder/Elements/item/* schema:position '3'^^xsd:int
        folder/Views dct:isPartOf folder/am-root
        folder/am-root schema:name 'm'
        !folder/am-root dct:isPartOf ?
        !graph/views ? ?
        "#,
    );
}

#[test]
fn each_file_of_a_folder_is_a_partition_that_holds_what_it_declares() {
    let mut case = Case::new(Backstage);
    case.write(
        "in/a/Parent.YML",
        "kind: Group\nmetadata: {name: all}\nspec: {children: [desk]}\n",
    );
    case.write(
        "in/b.yaml",
        "kind: Group\nmetadata: {name: desk}\nspec: {parent: all}\n",
    );
    case.write("in/.git/c.yaml", component("hidden", ""));
    case.options.inputs.push(case.folder.path().join("in"));
    let rdf = case.run();
    assert_eq!(
        (rdf.conversion.elements, rdf.conversion.relationships),
        (2, 1)
    );
    assert_eq!(
        rdf.graphs("? bs:childOf ?"),
        ["graph/semantic/a-parent-yml", "graph/semantic/b-yaml"]
    );
    assert_eq!(
        rdf.graphs("element/group/default/desk arch:inModel ?"),
        ["graph/semantic/b-yaml"]
    );
    assert_eq!(
        rdf.objects("model dct:source ?"),
        ["'Parent.YML'", "'b.yaml'"]
    );
    rdf.check(
        "graph/semantic/b-yaml prov:wasDerivedFrom provenance/source/b-yaml\n!graph/semantic ? ?",
    );
}

#[test]
fn what_is_not_converted_is_named_with_its_line_and_refused_when_strict() {
    let text = "openapi: 3.0.0\n---\nkind: Location\nmetadata: {name: all}\nspec:\n  targets: [https://example.org/a.yaml]\n  colour: red\n";
    let mut case = Case::of(Backstage, "a.yaml", text);
    case.options.strict = true;
    case.is_refused(&["a.yaml:7: `spec.colour` is not converted"]);
    case.options.strict = false;
    case.run().warns(&[
        (1, "without `kind`"),
        (6, "not followed"),
        (7, "spec.colour"),
    ]);
}

#[test]
fn a_reference_that_lacks_a_name_or_a_kind_gets_a_warning() {
    let rdf = Case::of(
        Backstage,
        "a.yaml",
        component("x", "owner: 'group:', dependsOn: [y]"),
    )
    .run();
    rdf.warns(&[(3, "incomplete"), (3, "names no kind")]);
    assert_eq!(
        rdf.objects("? arch:target ?"),
        ["element/component/default/y"]
    );
}

#[test]
fn names_that_spell_one_relationship_id_stay_two_relationships() {
    let rdf = Case::of(
        Backstage,
        "a.yaml",
        component("x", "dependsOn: ['component:a-b/c', 'component:a/b-c']"),
    )
    .run();
    assert_eq!(rdf.conversion.relationships, 2);
}

#[test]
fn anchors_merge_keys_and_odd_names_are_read() {
    let text = "kind: Component\nx: &base {owner: 'İş <ve> \"güç\"'}\nmetadata: {name: 007}\nspec:\n  <<: *base\n";
    Case::of(Backstage, "a.yaml", text).run().check(
        "element/component/default/007 bs:ownedBy element/group/default/İş%20%3Cve%3E%20%22güç%22",
    );
}

#[test]
fn a_type_mapping_replaces_terms_and_adds_fields() {
    let mut case = Case::of(
        Backstage,
        "a.yaml",
        component("a", "owner: desk, audits: 'component:b', tier: gold"),
    );
    let mapping = "namespaces: {own: 'https://example.org/terms#'}
vocab: {'arch:Element': 'own:Thing', 'arch:source': 'own:from'}
elements: {component: 'own:Service'}
predicates: {ownedBy: 'own:keptBy'}
spec-relations: {audits: 'own:audits'}
spec-literals: [tier]";
    case.options.type_mapping = Some(case.write("mapping.yaml", mapping));
    case.options.ns_vocab = Some("https://example.org/terms#".to_owned());
    case.run_unvalidated().warns(&[]).check(
        "element/component/default/a a own:Service
        element/component/default/a a own:Thing
        !? a bs:Component
        !? a arch:Element
        !? arch:source ?
        relationship/* own:from element/component/default/a
        element/component/default/a own:keptBy element/group/default/desk
        element/component/default/a own:audits element/component/default/b
        element/component/default/a own:tier 'gold'",
    );
}

/// Inputs `0.yaml`, `1.yaml` and so on, each with its line of a source map.
fn pulled(entries: &[String]) -> Case {
    let mut case = Case::new(Backstage);
    let mut map =
        "backstageCatalogSources: '1'\npulledAt: 2026-08-01T00:00:00Z\ncatalogs:\n".to_owned();
    for (index, entry) in entries.iter().enumerate() {
        case.input(
            &format!("{index}.yaml"),
            component(&format!("c{index}"), ""),
        );
        map += &format!("  - {{ file: {index}.yaml, {entry} }}\n");
    }
    case.options.source_map = Some(case.write("map.yaml", map));
    case
}

#[test]
fn a_source_map_gives_each_file_its_own_repository() {
    let rdf = pulled(&[
        format!("repo: 'https://git.example.org/library/loans', path: docs/catalog.yaml, commit: {SHA}, ref: main, author: maintainer"),
        "repo: 'https://git.example.org/library/fines', path: catalog-info.yaml, blobUrl: 'https://example.org/blob'".to_owned(),
    ])
    .run();
    rdf.check(&format!(
        "graph/semantic/library-loans/docs-catalog-yaml prov:wasDerivedFrom provenance/source/library-loans/8c44d1a4e9f0/docs-catalog-yaml
        element/component/default/c0 prov:wasDerivedFrom provenance/source/library-loans/8c44d1a4e9f0/docs-catalog-yaml
        element/component/default/c0 prov:qualifiedDerivation provenance/derivation/library-loans/8c44d1a4e9f0/docs-catalog-yaml/*
        model dct:source <https://git.example.org/library/loans/-/blob/{SHA}/docs/catalog.yaml>
        provenance/source/library-fines/catalog-info-yaml prov:alternateOf <https://example.org/blob>
        !? ? 'main'"
    ));
}

#[test]
fn paths_repositories_and_commits_whose_slugs_collide_share_no_node() {
    let entry = |repo: &str, path: &str, commit: &str| {
        format!("repo: 'https://{repo}', path: {path}, commit: {commit}")
    };
    let rdf = pulled(&[
        entry("example.org/a/b", "x/y.yaml", SHA),
        entry("example.org/a/b", "x-y.yaml", SHA),
        entry("example.org/a/b", "X/y.yaml", SHA),
        entry("example.org/a-b", "x/y.yaml", SHA),
        entry("example.com/a/b", "x/y.yaml", SHA),
        entry("example.com/a/b", "z.yaml", &SHA.replace("88", "99")),
    ])
    .run();
    assert_eq!(rdf.subjects("? schema:sha256 ?").len(), 6);
    assert_eq!(rdf.graphs("? a bs:Component").len(), 6);
    assert_eq!(rdf.subjects("provenance/commit/* a ?").len(), 2);
}

#[test]
fn a_stated_digest_is_kept_and_a_wrong_one_is_pointed_out() {
    let digest = "ab".repeat(32);
    let rdf = pulled(&[format!("contentSha256: {digest}")]).run();
    rdf.warns(&[(4, "recorded as written")])
        .check(&format!("? schema:sha256 '{digest}'"));
}

#[test]
fn a_snapshot_of_the_catalog_api_is_a_specialization_of_its_endpoint() {
    let mut case = Case::of(
        Backstage,
        "entities.json",
        r#"{"items": [{"kind": "User", "metadata": {"name": "clerk"}}]}"#,
    );
    let map = "catalogs:\n- {file: entities.json, api: 'https://u:secret@example.org/api?token=secret', retrievedAt: '2026-08-01T12:00:00+03:00', etag: v7}";
    case.options.source_map = Some(case.write("map.yaml", map));
    case.run().check(
        "provenance/source/api/* prov:specializationOf <https://example.org/api>
        provenance/source/api/* prov:generatedAtTime '2026-08-01T09:00:00Z'^^xsd:dateTime
        provenance/source/api/* schema:version 'v7'
        !provenance/source/* dct:isPartOf ?
        element/user/default/clerk a bs:User",
    );
}

#[test]
fn a_bad_source_map_is_refused() {
    pulled(&["commit: main".to_owned()]).is_refused(&["map.yaml:4", "not a commit id"]);
    pulled(&["api: 'https://example.org/api', commit: abcdef".to_owned()])
        .is_refused(&["map.yaml:4", "not both"]);
    let case = pulled(&[String::new()]);
    case.write("map.yaml", "backstageCatalogSources: '2'");
    case.is_refused(&["map.yaml:1", "version 1"]);
}

#[test]
fn a_template_in_a_folder_is_a_warning_and_a_broken_descriptor_is_not() {
    let group = "apiVersion: backstage.io/v1alpha1\nkind: Group\nmetadata: { name: desk }\n";
    let template = "kind: ConfigMap\ndata:\n  {% if loud %}\n  level: debug\n  {% endif %}\n";
    let mut case = Case::new(Backstage);
    let descriptor = case.write("repo/catalog-info.yaml", group);
    case.write("repo/skeleton/a.yaml", template);
    case.write(
        "repo/skeleton/b.yaml",
        group.replace("desk", "'${{ values.name }}'"),
    );
    case.options
        .inputs
        .push(descriptor.parent().unwrap().into());
    let rdf = case.run();
    rdf.warns(&[(1, "a template or"), (1, "a template is still")]);
    assert_eq!(rdf.subjects("? a bs:Group").len(), 1);
    std::fs::remove_file(&case.options.output).unwrap();
    case.write("repo/broken.yaml", format!("{group}spec: [\n"));
    case.is_refused(&["broken.yaml"]);
    Case::of(Backstage, "a.yaml", template).is_refused(&["a.yaml"]);
}
