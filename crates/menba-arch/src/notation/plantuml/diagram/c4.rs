//! What a call of a C4-PlantUML macro adds to a diagram.

use super::Diagram;
use crate::model::{Node, Place};
use crate::notation::plantuml::ast::Call;
use crate::notation::plantuml::c4::{Meaning, meaning};
use crate::notation::plantuml::cursor::plain;

impl Call {
    /// Empty if it is not given.
    fn argument(&self, parameters: &[&str], name: &str) -> String {
        let named = self
            .named
            .iter()
            .find(|(given, _)| given == name)
            .map(|(_, value)| value);
        let positional = || {
            self.positional
                .get(parameters.iter().position(|parameter| *parameter == name)?)
        };
        named
            .or_else(positional)
            .map(|value| plain(value))
            .unwrap_or_default()
    }

    fn describe(&self, parameters: &[&str], node: &mut Node) {
        let argument = |name| self.argument(parameters, name);
        node.maybe(term!(skos:definition), Some(&argument("descr")))
            .maybe(term!(c4:technology), Some(&argument("techn")))
            .maybe(term!(c4:technology), Some(&argument("type")));
        for tag in argument("tags").split('+') {
            node.maybe(term!(schema:keywords), Some(tag.trim()));
        }
        for (mark, keyword) in [
            ("_Ext", "external"),
            ("Db", "database"),
            ("Queue", "queue"),
            ("BiRel", "bidirectional"),
        ] {
            if self.name.contains(mark) {
                node.text(term!(schema:keywords), keyword);
            }
        }
        if !argument("link").is_empty() {
            node.typed(term!(schema:url), argument("link"), term!(xsd:anyURI));
        }
    }
}

impl Diagram<'_, '_> {
    pub(super) fn call(&mut self, call: &Call, place: Place) -> menba_model::Result<()> {
        let Some((meaning, parameters)) = meaning(&call.name) else {
            return Ok(());
        };
        let argument = |name| call.argument(parameters, name);
        let required = |name| match argument(name) {
            value if value.is_empty() => Err(self
                .cx
                .error(place, format!("`{}` lacks its `{name}`", call.name))),
            value => Ok(value),
        };
        let concept = match meaning {
            Meaning::Style => return Ok(()),
            Meaning::EndBoundary => return self.close(place),
            Meaning::Property => {
                self.properties.push([argument("col1"), argument("col2")]);
                return Ok(());
            }
            Meaning::Relationship => {
                let mut ends = [required("from")?, required("to")?];
                if call.name.contains("_Back") {
                    ends.reverse();
                }
                for end in ends
                    .iter()
                    .filter(|end| self.find(end).is_none())
                    .collect::<Vec<_>>()
                {
                    self.cx.warn(
                        place,
                        format!("`{end}` is not declared, and is taken as a component"),
                    );
                }
                let ends = ends.map(|end| self.mention_as(&end, &end, "component", place));
                self.relate(ends, "Using", &argument("label"), place)
            }
            Meaning::Element(..) | Meaning::Boundary => {
                let (type_name, class) = match meaning {
                    Meaning::Element(type_name, class) => (type_name, class),
                    _ => ("Boundary", term!(uml:Package)),
                };
                let alias = required("alias")?;
                let label = Some(argument("label"))
                    .filter(|label| !label.is_empty())
                    .unwrap_or(alias.clone());
                let index = self.declare_as(&alias, &label, type_name, class, place);
                // In a sequence diagram a boundary runs to its `Boundary_End`.
                if call.opens || (meaning == Meaning::Boundary && self.boundaries_end) {
                    self.open(Some(index), place)?;
                }
                index
            }
        };
        let concept = &mut self.concepts[concept];
        call.describe(parameters, &mut concept.node);
        for [name, value] in std::mem::take(&mut self.properties) {
            self.cx.property(
                &mut concept.node,
                &mut concept.parts,
                [&name, &name, &value],
            );
        }
        Ok(())
    }
}
