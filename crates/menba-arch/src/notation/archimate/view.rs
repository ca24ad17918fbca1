//! ArchiMate diagrams. Archi's relative geometry becomes the exchange format's absolute one.

use std::collections::{HashMap, HashSet};

use menba_model::Result;

use super::{Reader, type_of, types};
use crate::model::{Concept, Drawing, Node, Role, set_bounds, view_link_iri, view_node_iri};
use crate::notation::xml::{self, Element, attribute, children, children_named, tag};

/// What Archi draws where a figure's size is -1.
const DEFAULT_SIZE: [f64; 2] = [120.0, 55.0];

struct Canvas<'x> {
    view: String,
    drawing: Drawing,
    /// Of nodes, by id.
    centres: HashMap<&'x str, [f64; 2]>,
    connections: HashSet<&'x str>,
}

impl<'x> Reader<'_, '_, 'x> {
    pub(super) fn view(&mut self, element: Element<'x>, iri: String) -> Result<Concept> {
        let is_connection =
            |inner: &Element<'_>| matches!(tag(*inner), "connection" | "sourceConnection");
        let connections: Vec<_> = element.descendants().filter(is_connection).collect();
        let mut canvas = Canvas {
            view: iri.clone(),
            drawing: Drawing::default(),
            centres: HashMap::new(),
            connections: connections.iter().copied().filter_map(xml::id_of).collect(),
        };
        self.nodes(&mut canvas, element, None, [0.0; 2])?;
        for connection in connections {
            self.connection(&mut canvas, connection)?;
        }
        let place = self.document.place(element);
        let mut view = Concept::new(iri, Role::View(Box::new(canvas.drawing)), place);
        if let Some(written) = attribute(element, "viewpoint").filter(|written| !written.is_empty())
        {
            match types::viewpoint(written) {
                Some(viewpoint) => {
                    _ = view
                        .node
                        .link(term!(arch:viewConformsToViewpoint), viewpoint)
                }
                None => self
                    .cx
                    .skip(place, format_args!("the numbered viewpoint `{written}`")),
            }
        }
        Ok(view)
    }

    /// The concept that one of these attributes names.
    fn depicted(&mut self, figure: Element<'x>, names: [&str; 4]) -> Option<String> {
        let id = names.into_iter().find_map(|name| attribute(figure, name))?;
        let iri = self.iris.get(id).cloned();
        if iri.is_none() {
            self.cx.warn(
                self.document.place(figure),
                format!("the figure shows `{id}`, which is not converted"),
            );
        }
        iri
    }

    fn nodes(
        &mut self,
        canvas: &mut Canvas<'x>,
        parent: Element<'x>,
        container: Option<&str>,
        origin: [f64; 2],
    ) -> Result<()> {
        for figure in children(parent).filter(|child| matches!(tag(*child), "node" | "child")) {
            let id = self.id(figure)?;
            let mut node = match self.depicted(
                figure,
                [
                    "elementRef",
                    "elementref",
                    "archimateElement",
                    "archimateConcept",
                ],
            ) {
                Some(element) => canvas.drawing.node(&canvas.view, id, element),
                None => self.annotation(canvas, figure, id),
            };
            node.text(term!(skos:notation), id);
            let [x, y, width, height] = self.bounds(figure, origin)?;
            set_bounds(&mut node, [x, y, width, height]);
            canvas
                .centres
                .insert(id, [x + (width / 2.0).floor(), y + (height / 2.0).floor()]);
            if let Some(container) = container {
                node.link(term!(archvis:inNode), container.to_owned());
            }
            let iri = node.iri.clone();
            self.finish(canvas, figure, node);
            self.nodes(canvas, figure, Some(&iri), [x, y])?;
        }
        Ok(())
    }

    /// A group, a note, or a reference to another view.
    fn annotation(&mut self, canvas: &Canvas<'x>, figure: Element<'x>, id: &str) -> Node {
        let mut node = Node::new(view_node_iri(&canvas.view, id));
        let is_group = matches!(type_of(figure), "Container" | "Group")
            || attribute(figure, "type") == Some("group");
        node.a(if is_group {
            term!(archvis:ContainerNode)
        } else {
            term!(archvis:LabelNode)
        })
        .link(term!(archvis:view), canvas.view.clone());
        let referenced =
            children_named(figure, "viewRef").filter_map(|reference| attribute(reference, "ref"));
        for view in referenced
            .chain(attribute(figure, "model"))
            .filter_map(|id| self.iris.get(id))
        {
            node.link(term!(dct:references), view.clone());
        }
        if type_of(figure) == "DiagramModelImage" {
            self.cx.skip(
                self.document.place(figure),
                "the picture in an image figure",
            );
        }
        node
    }

    fn bounds(&self, figure: Element<'x>, origin: [f64; 2]) -> Result<[f64; 4]> {
        let number = |holder, name, default| self.document.number(self.cx, holder, name, default);
        let Some(bounds) = children_named(figure, "bounds").next() else {
            return Ok([
                number(figure, "x", 0.0)?,
                number(figure, "y", 0.0)?,
                number(figure, "w", 0.0)?,
                number(figure, "h", 0.0)?,
            ]);
        };
        let size = |name, default: f64| {
            number(bounds, name, -1.0).map(|size| if size < 0.0 { default } else { size })
        };
        Ok([
            origin[0] + number(bounds, "x", 0.0)?,
            origin[1] + number(bounds, "y", 0.0)?,
            size("width", DEFAULT_SIZE[0])?,
            size("height", DEFAULT_SIZE[1])?,
        ])
    }

    fn connection(&mut self, canvas: &mut Canvas<'x>, figure: Element<'x>) -> Result<()> {
        let id = self.id(figure)?;
        let relationship = self.depicted(
            figure,
            [
                "relationshipRef",
                "relationshipref",
                "archimateRelationship",
                "relationship",
            ],
        );
        let ends = ["source", "target"].map(|name| attribute(figure, name));
        let drawn_ends = ends.map(|end| match end? {
            end if canvas.connections.contains(end) => Some(view_link_iri(&canvas.view, end)),
            end => Some(view_node_iri(&canvas.view, end)),
        });
        let mut link = canvas
            .drawing
            .link(&canvas.view, id, relationship, drawn_ends);
        link.text(term!(skos:notation), id);

        let bends: Vec<_> = children_named(figure, "bendpoint").collect();
        let centres = ends.map(|end| canvas.centres.get(end?));
        let mut points = Vec::new();
        for (index, bend) in bends.iter().enumerate() {
            let number = |name| self.document.number(self.cx, *bend, name, 0.0);
            match centres {
                _ if !self.is_archi => points.push([number("x")?, number("y")?]),
                // Archi stores an offset from each end, and draws the point between the two.
                [Some(start), Some(end)] => {
                    let weight = (index + 1) as f64 / (bends.len() + 1) as f64;
                    let blend = |from: f64, to: f64| (from * (1.0 - weight) + to * weight).trunc();
                    points.push([
                        blend(start[0] + number("startX")?, end[0] + number("endX")?),
                        blend(start[1] + number("startY")?, end[1] + number("endY")?),
                    ]);
                }
                _ => self.cx.skip(
                    self.document.place(*bend),
                    "a bend of a line that ends on another line",
                ),
            }
        }
        canvas
            .drawing
            .route(&mut link, &points, Some(term!(archvis:Point)));
        self.finish(canvas, figure, link);
        Ok(())
    }

    /// Adds the figure's text, properties and style, and puts it in the drawing.
    fn finish(&mut self, canvas: &mut Canvas<'x>, figure: Element<'x>, mut node: Node) {
        for content in children_named(figure, "content") {
            node.label(&xml::text_of(content));
        }
        let handled = [
            "node",
            "child",
            "bounds",
            "style",
            "content",
            "viewRef",
            "sourceConnection",
            "bendpoint",
            "sourceAttachment",
            "targetAttachment",
        ];
        self.describe(figure, &mut node, &mut canvas.drawing.nodes, &handled);
        let mut style = Node::new(format!("{}-style", node.iri));
        match children_named(figure, "style").next() {
            Some(written) => exchange_style(written, &mut style),
            None => archi_style(figure, &mut style),
        }
        if !style.facts.is_empty() {
            node.link(term!(archvis:style), style.iri.clone());
            style.a(term!(archvis:Style));
        }
        canvas.drawing.rows.push(self.document.place(figure).row);
        canvas.drawing.nodes.extend([node, style]);
    }
}

fn exchange_style(written: Element<'_>, style: &mut Node) {
    for part in written.descendants() {
        let predicate = match tag(part) {
            "fillColor" => term!(archvis:fillColor),
            "lineColor" => term!(archvis:lineColor),
            "color" => term!(archvis:fontColor),
            "font" => {
                font(style, attribute(part, "name"), attribute(part, "size"));
                continue;
            }
            _ => continue,
        };
        let [r, g, b] = ["r", "g", "b"].map(|channel| attribute(part, channel).unwrap_or("0"));
        style.text(
            predicate,
            format!(
                "rgba({r},{g},{b},{})",
                attribute(part, "a").unwrap_or("255")
            ),
        );
    }
}

fn archi_style(figure: Element<'_>, style: &mut Node) {
    for name in ["fillColor", "lineColor", "fontColor"] {
        let hex = attribute(figure, name).and_then(|colour| colour.strip_prefix('#'));
        if let Some(colour) = hex.and_then(|hex| u32::from_str_radix(hex, 16).ok()) {
            let [_, r, g, b] = colour.to_be_bytes();
            let alpha = attribute(figure, "alpha")
                .filter(|_| name == "fillColor")
                .unwrap_or("255");
            style.text(term!(archvis:(name)), format!("rgba({r},{g},{b},{alpha})"));
        }
    }
    // A font is `version|name|size|...`.
    let mut fields = attribute(figure, "font")
        .unwrap_or_default()
        .split('|')
        .skip(1);
    font(style, fields.next(), fields.next());
}

fn font(style: &mut Node, name: Option<&str>, size: Option<&str>) {
    style.maybe(term!(archvis:fontName), name);
    if let Some(size) = size.and_then(|size| size.parse::<f64>().ok()) {
        style.typed(term!(archvis:fontSize), size as i64, term!(xsd:integer));
    }
}
