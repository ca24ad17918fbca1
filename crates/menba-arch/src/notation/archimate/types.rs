//! ArchiMate's type names, with those of version 2 that old Archi files still hold.

use crate::context::RelationshipType;
use crate::iri;

const ELEMENTS: &str = "\
    Resource Capability ValueStream CourseOfAction \
    BusinessActor BusinessRole BusinessCollaboration BusinessInterface BusinessProcess BusinessFunction \
    BusinessInteraction BusinessEvent BusinessService BusinessObject Contract Representation Product \
    ApplicationComponent ApplicationCollaboration ApplicationInterface ApplicationFunction \
    ApplicationInteraction ApplicationProcess ApplicationEvent ApplicationService DataObject \
    Node Device SystemSoftware TechnologyCollaboration TechnologyInterface Path CommunicationNetwork \
    TechnologyFunction TechnologyProcess TechnologyInteraction TechnologyEvent TechnologyService Artifact \
    Equipment Facility DistributionNetwork Material \
    Stakeholder Driver Assessment Goal Outcome Principle Requirement Constraint Meaning Value \
    WorkPackage Deliverable ImplementationEvent Plateau Gap Location Grouping Junction_And Junction_Or";

/// The ontology adds `VP` to these names.
const SUFFIXED_VIEWPOINTS: &str = "\
    InformationStructure Technology Physical Product ServiceRealization Stakeholder Motivation Strategy \
    Project Migration ImplementationAndMigration ValueStream";

pub(super) fn is_element_class(name: &str) -> bool {
    ELEMENTS.split(' ').any(|known| known == name)
}

/// `junction` is the attribute in which Archi tells its two junctions apart.
pub(super) fn element_class<'a>(written: &'a str, junction: Option<&str>) -> &'a str {
    match (written, junction) {
        ("OrJunction", _) | ("Junction", Some("or")) => "Junction_Or",
        ("AndJunction" | "Junction", _) => "Junction_And",
        ("InfrastructureInterface", _) => "TechnologyInterface",
        ("InfrastructureFunction", _) => "TechnologyFunction",
        ("InfrastructureService", _) => "TechnologyService",
        ("CommunicationPath", _) => "Path",
        ("Network", _) => "CommunicationNetwork",
        _ => written,
    }
}

/// An unknown type has no direct predicate.
pub(super) fn relationship_type(written: &str) -> RelationshipType<'_> {
    let name = match written.strip_suffix("Relationship").unwrap_or(written) {
        "UsedBy" => "Serving",
        "Realisation" => "Realization",
        "Specialisation" => "Specialization",
        name => name,
    };
    let direct = match name {
        "Composition" => Some(term!(am:composedOf)),
        "Aggregation" => Some(term!(am:aggregates)),
        "Assignment" => Some(term!(am:assignedTo)),
        "Realization" => Some(term!(am:realizes)),
        "Serving" => Some(term!(am:serves)),
        "Access" => Some(term!(am:accesses)),
        "Influence" => Some(term!(am:influences)),
        "Triggering" => Some(term!(am:triggers)),
        "Flow" => Some(term!(am:flowsTo)),
        "Specialization" => Some(term!(am:specializes)),
        "Association" => Some(term!(am:associatedWith)),
        _ => None,
    };
    RelationshipType {
        name,
        class: term!(am:(name)).into(),
        qualified: match direct {
            Some(_) => term!(am:(format!("qualified{name}"))).into(),
            None => term!(arch:hasQualifiedRelationship).into(),
        },
        direct: direct.map(Into::into),
    }
}

/// `None` for the numbers that Archi used before ArchiMate 3, whose viewpoints are others.
pub(super) fn viewpoint(written: &str) -> Option<String> {
    let name = match iri::camel_case(written).as_str() {
        name if !name.starts_with(char::is_alphabetic) => return None,
        "ImplementationMigration" => "ImplementationAndMigration".to_owned(),
        "ImplementationAndDeployment" => "ImplementationDeployment".to_owned(),
        "Capability" => "CapabilityMap".to_owned(),
        "Resource" => "ResourceMap".to_owned(),
        name => name.to_owned(),
    };
    let suffix = if SUFFIXED_VIEWPOINTS.split(' ').any(|known| known == name) {
        "VP"
    } else {
        ""
    };
    Some(term!(amvp:(format!("{name}{suffix}"))))
}
